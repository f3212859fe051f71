package acl

import (
	"slices"
	"strings"

	"redoubt/internal/command"
)

// Selector is commands, with the keys and channels that they may be given.
type Selector struct {
	commands    commandSet
	allKeys     bool
	keys        []keyPattern
	allChannels bool
	channels    []string
}

type keyPattern struct {
	glob   []byte
	rights rights
}

type rights uint8

const (
	mayRead rights = 1 << iota
	mayWrite
)

var keyRulePrefixes = map[rights]string{mayRead: "%R~", mayWrite: "%W~", mayRead | mayWrite: "~"}

func (s *Selector) clone() *Selector {
	c := *s
	c.commands.rules, c.keys, c.channels = slices.Clone(s.commands.rules), slices.Clone(s.keys), slices.Clone(s.channels)
	return &c
}

func (s *Selector) apply(rule string, table *command.Table) error {
	switch keyword := command.Lower([]byte(rule)); keyword {
	case "":
		return errSyntax
	case "allkeys", "~*", "resetkeys":
		s.allKeys, s.keys = keyword != "resetkeys", nil
	case "allchannels", "&*", "resetchannels":
		s.allChannels, s.channels = keyword != "resetchannels", nil
	case "allcommands", "+@all":
		s.commands = commandSet{startsFull: true}
	case "nocommands", "-@all":
		s.commands = commandSet{}
	default:
		switch rule[0] {
		case '~', '%':
			return s.addKeys(rule)
		case '&':
			return s.addChannels(rule[1:])
		case '+', '-':
			return s.commands.add(commandRule{allows: rule[0] == '+', name: keyword[1:]}, table)
		}
		return errSyntax
	}
	return nil
}

func (s *Selector) addKeys(rule string) error {
	if s.allKeys {
		return errAfterAllKeys
	}
	prefix, glob, _ := strings.Cut(rule, "~")
	granted := map[string]rights{"%r": mayRead, "%w": mayWrite, "%rw": mayRead | mayWrite, "%wr": mayRead | mayWrite, "": mayRead | mayWrite}
	pattern := keyPattern{[]byte(glob), granted[command.Lower([]byte(prefix))]}
	if pattern.rights == 0 || hasBlank(glob) {
		return errSyntax
	}
	s.keys = append(s.keys, pattern)
	return nil
}

func (s *Selector) addChannels(glob string) error {
	switch {
	case s.allChannels:
		return errAfterAllChannels
	case hasBlank(glob):
		return errSyntax
	}
	s.channels = append(s.channels, glob)
	return nil
}

// settle follows the last rule. It merges what was said twice, and readies the selector for use.
func (s *Selector) settle(table *command.Table) {
	var merged []keyPattern
	places := make(map[string]int)
	for _, pattern := range s.keys {
		if at, seen := places[string(pattern.glob)]; seen {
			merged[at].rights |= pattern.rights
		} else {
			places[string(pattern.glob)], merged = len(merged), append(merged, pattern)
		}
	}
	s.keys, s.channels = merged, distinct(s.channels)
	// Two halves can add up to "~*", which no other pattern may follow when it is read again.
	if at, seen := places["*"]; seen && merged[at].rights == mayRead|mayWrite {
		s.allKeys, s.keys = true, nil
	}
	s.commands.settle(table)
}

// CommandRules returns the rules about commands, of which the first is +@all or -@all.
func (s *Selector) CommandRules() []string { return s.commands.describe() }

// KeyRules returns the key patterns.
func (s *Selector) KeyRules() (rules []string) {
	if s.allKeys {
		return []string{"~*"}
	}
	for _, pattern := range s.keys {
		rules = append(rules, keyRulePrefixes[pattern.rights]+string(pattern.glob))
	}
	return rules
}

// ChannelRules returns the channel patterns.
func (s *Selector) ChannelRules() (rules []string) {
	if s.allChannels {
		return []string{"&*"}
	}
	for _, glob := range s.channels {
		rules = append(rules, "&"+glob)
	}
	return rules
}

func (s *Selector) rules() []string {
	rules := s.KeyRules()
	if !s.allChannels {
		rules = append(rules, "resetchannels") // whatever acl-pubsub-default is when they are read
	}
	return slices.Concat(rules, s.ChannelRules(), s.CommandRules())
}
