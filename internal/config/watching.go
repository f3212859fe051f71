package config

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// Watching is the settings of a sentinel of stock servers.
type Watching struct {
	// IsOn says that the process is such a sentinel. It has no peers.
	IsOn      bool
	Primaries []Watched
	StateDir  string // absolute

	ID                string // empty if the file gives none
	Epoch             uint64
	AnnounceHostnames bool
}

// Watched is what sentinel.conf says of one primary.
type Watched struct {
	Name      string     `json:"name"`
	Primary   Endpoint   `json:"primary"`
	Epoch     uint64     `json:"epoch"`
	Replicas  []Endpoint `json:"replicas,omitempty"`
	Sentinels []Sentinel `json:"sentinels,omitempty"`
	Options   WatchTexts `json:"options"`
}

// Sentinel is another one that watches the same primary.
type Sentinel struct {
	Endpoint
	ID string
}

// Limits on what one sentinel watches.
const (
	MaxWatched          = 1024
	maxWatchedNameBytes = 128
)

// HasDirectory reports whether the process knows who is primary, as a member of a group or as a sentinel of stock servers.
func (c *Config) HasDirectory() bool { return c.InGroup() || c.Watching.IsOn }

// NewWatched reads the arguments of SENTINEL MONITOR. Its errors are Redis's.
func NewWatched(name, host, port, quorum string) (Watched, error) {
	w := Watched{Name: name, Options: WatchTexts{}}
	var err error
	switch w.Primary, err = ParseHostAndPort(host, port); {
	case w.Options.Set("quorum", quorum) != nil:
		return w, errors.New("Quorum must be 1 or greater.") //nolint:staticcheck,revive // Redis's text
	case name == "" || len(name) > maxWatchedNameBytes || strings.ContainsFunc(name, func(r rune) bool { return r <= ' ' || r == ',' || r == 0x7f || r == '\uFFFD' }):
		return w, fmt.Errorf("a primary's name must be 1 to %d bytes of text without spaces or commas", maxWatchedNameBytes)
	}
	return w, err
}

// ParseHostAndPort is ParseEndpoint for two words.
func ParseHostAndPort(host, port string) (Endpoint, error) {
	number, _, err := portNumber.parse(port)
	switch {
	case !IsHost(host):
		return Endpoint{}, errors.New("Invalid IP address or hostname specified") //nolint:staticcheck // Redis's text
	case err != nil || number == 0:
		return Endpoint{}, errors.New("Invalid port number.") //nolint:staticcheck,revive // Redis's text
	}
	return Endpoint{strings.ToLower(host), number}, nil
}

// IsSentinelID reports whether text has the form of a run ID.
func IsSentinelID(text string) bool { return len(text) == 40 && IsName(text) }

// sentinelLine is a line that starts with "sentinel", without that word.
type sentinelLine struct {
	place, name string
	values      []string
}

// sentinelArity is the number of values of each such line, but for the options of a primary.
var sentinelArity = map[string]int{
	"monitor": 4, "config-epoch": 2, "leader-epoch": 2, "known-replica": 3, "known-slave": 3, "known-sentinel": 4,
	"myid": 1, "current-epoch": 1, "announce-ip": 1, "announce-port": 1, "sentinel-user": 1, "sentinel-pass": 1,
	"announce-hostnames": 1, "resolve-hostnames": 1, "deny-scripts-reconfig": 1, "state-dir": 1,
}

func (l *loader) addSentinelLine(s *statement) error {
	if !l.isSentinel {
		return errors.New("this is a line of sentinel.conf; run that file with: redoubt sentinel FILE")
	}
	_, shapeErr := s.text(wordList) // which takes a password that starts with # for a comment
	if len(s.values) == 0 {
		return shapeErr
	}
	line := sentinelLine{l.place, strings.ToLower(s.values[0]), s.values[1:]}
	arity, isKnown := sentinelArity[line.name]
	if !isKnown {
		if arity = 1 + WatchOptionArity(line.name); arity == 1 {
			return fmt.Errorf("unknown directive %.40q", line.name)
		}
	}
	if line.name == "known-sentinel" && len(line.values) == arity-1 {
		return nil // an old form without an ID, which Redis passes over too
	} else if len(line.values) != arity {
		return cmp.Or(shapeErr, fmt.Errorf("%s takes %d values, not %d", line.name, arity, len(line.values)))
	}
	l.sentinelLines = append(l.sentinelLines, line)
	return nil
}

// finishWatching takes the lines in any order, as Redis does, and gives the rest Redis Sentinel's defaults.
func (l *loader) finishWatching(file string) error {
	c := l.config
	c.Watching.IsOn, c.Replication.User, c.Replication.Password = true, "", ""
	for name, text := range map[string]string{"port": strconv.Itoa(UsualSentinelPort), "bind": "* -::*", "protected-mode": "no"} {
		if d := byName[name]; !slices.Contains(l.given, d) {
			_ = d.assign(c, text) // it is well formed
		}
	}
	for _, isMonitor := range []bool{true, false} {
		for _, line := range l.sentinelLines {
			if isMonitor != (line.name == "monitor") {
				continue
			}
			if err := c.applySentinelLine(line.name, line.values); err != nil {
				return fmt.Errorf("%s: sentinel %s: %w", line.place, line.name, err)
			}
		}
	}
	// Not under dir, which the stock file puts in /tmp.
	if c.Watching.StateDir == "" && file != "" {
		c.Watching.StateDir = file + ".state"
	} else if c.Watching.StateDir == "" {
		c.Watching.StateDir = c.Path("sentinel.state")
	}
	return nil
}

func (c *Config) applySentinelLine(name string, values []string) (err error) {
	w := &c.Watching
	switch value := values[0]; name {
	case "monitor":
		return w.monitor(values)
	case "myid":
		if w.ID = value; !IsSentinelID(value) {
			err = errors.New("an ID has 40 letters and digits")
		}
	case "current-epoch":
		w.Epoch, err = parseEpoch(value)
	case "announce-ip":
		c.Replication.Announce.Host, _, err = optionalHost.parse(value)
	case "announce-port":
		c.Replication.Announce.Port, _, err = portNumber.parse(value)
	case "sentinel-user":
		c.Replication.User = value
	case "sentinel-pass":
		c.Replication.Password = value
	case "announce-hostnames":
		w.AnnounceHostnames, _, err = yesNo.parse(value)
	case "resolve-hostnames", "deny-scripts-reconfig": // both are always on
		_, _, err = yesNo.parse(value)
	case "state-dir":
		w.StateDir = c.Path(value)
	default:
		at := slices.IndexFunc(w.Primaries, func(p Watched) bool { return p.Name == value })
		if at < 0 {
			return fmt.Errorf("no line says: sentinel monitor %.40s", value)
		}
		err = c.describeWatched(&w.Primaries[at], name, values[1:])
	}
	return err
}

func (w *Watching) monitor(values []string) error {
	watched, err := NewWatched(values[0], values[1], values[2], values[3])
	switch {
	case err != nil:
		return err
	case slices.ContainsFunc(w.Primaries, func(p Watched) bool { return p.Name == watched.Name }):
		return fmt.Errorf("%s is there twice", watched.Name)
	case len(w.Primaries) == MaxWatched:
		return fmt.Errorf("at most %d primaries can be watched", MaxWatched)
	}
	w.Primaries = append(w.Primaries, watched)
	return nil
}

func (c *Config) describeWatched(w *Watched, name string, values []string) (err error) {
	var address Endpoint
	switch name {
	case "config-epoch":
		w.Epoch, err = parseEpoch(values[0])
	case "leader-epoch": // a vote, of which Raft keeps its own
		_, err = parseEpoch(values[0])
	case "known-replica", "known-slave":
		address, err = ParseHostAndPort(values[0], values[1])
		w.Replicas = append(w.Replicas, address)
	case "known-sentinel":
		if address, err = ParseHostAndPort(values[0], values[1]); err == nil && !IsSentinelID(values[2]) {
			err = errors.New("an ID has 40 letters and digits")
		}
		w.Sentinels = append(w.Sentinels, Sentinel{address, values[2]})
	case "notification-script", "client-reconfig-script":
		w.Options[name] = c.Path(values[0])
	default:
		err = w.Options.Set(name, values...)
	}
	return err
}

func parseEpoch(text string) (uint64, error) {
	epoch, _, err := longCount.parse(text)
	return uint64(epoch), err
}

// Clone returns a copy whose options may be changed.
func (w Watched) Clone() Watched {
	w.Options = maps.Clone(w.Options)
	return w
}
