package config

// DNS is the settings of the names that follow the primary.
type DNS struct{}

var dnsDirectives []*directive

func (c *Config) checkDNS() error { return nil }
