package config

// HTTP is the settings of the http-port.
type HTTP struct{}

var httpDirectives []*directive

func (c *Config) checkHTTP() error { return nil }
