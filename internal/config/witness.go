package config

import (
	"errors"
	"slices"
)

// LoadWitness is Load for a voter without data. It calls choosePort if the arguments give no port.
func LoadWitness(args []string, choosePort func(*Config) (int, error)) (*Live, error) {
	live, err := Load(args)
	if err != nil {
		return nil, err
	}
	c := live.Current() // which nobody else has yet
	if len(c.Group.Peers) == 0 {
		return nil, errors.New("a sentinel votes in a group of Redoubt servers, and needs --peers with the address of each member, its own among them; " +
			"see redoubt sentinel --help")
	}
	if c.Port == Default().Port && !live.namesPort(args) {
		c.Port, err = choosePort(c)
	}
	if c.Group.SentinelPort == c.Port || c.Group.SentinelPort == c.TLS.Port {
		c.Group.SentinelPort = 0 // that port answers as a Sentinel already
	}
	return live, err
}

// namesPort tells a port that is given as 6379 from none. Load has reported any error.
func (l *Live) namesPort(args []string) bool {
	given, _ := parseCommandLine(args)
	again := newLoader(l.startDir)
	if l.file != "" {
		_ = again.loadFile(l.file)
	}
	for _, flag := range given.flags {
		_ = again.apply(flag)
	}
	return slices.Contains(again.given, byName["port"])
}
