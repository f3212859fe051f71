package config

import (
	"errors"
	"slices"
)

// HTTP is the settings of the http-port.
type HTTP struct {
	Port int // 0: none
}

var httpDirectives = all(unlisted|immutable,
	implemented("http-port", portNumber, "0", func(c *Config) *int { return &c.HTTP.Port }),
)

func (c *Config) checkHTTP() error {
	switch port := c.HTTP.Port; {
	case port == 0:
		return nil
	case slices.Contains([]int{c.Port, c.TLS.Port, c.Group.SentinelPort}, port):
		return errors.New("http-port must differ from port, tls-port and sentinel-port")
	}
	return nil
}
