package config

// Watching is the settings of a sentinel of stock servers.
type Watching struct {
	// IsOn says that the process is such a sentinel. It has no peers.
	IsOn bool
}

// HasDirectory reports whether the process knows who is primary, as a member of a group or as a sentinel of stock servers.
func (c *Config) HasDirectory() bool { return c.InGroup() || c.Watching.IsOn }
