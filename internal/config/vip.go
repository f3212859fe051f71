package config

// VIP is the settings of the address that follows the primary.
type VIP struct{}

var vipDirectives []*directive

func (c *Config) checkVIP() error { return nil }
