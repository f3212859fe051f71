// Package event names the classes of keyspace notifications.
package event

import (
	"errors"
	"strings"
)

// Classes is a set of kinds of event, and of the two kinds of channel.
type Classes uint16

// The classes, in the order of their letters in notify-keyspace-events.
const (
	Generic Classes = 1 << iota
	String
	List
	Set
	Hash
	SortedSet
	Expired
	Evicted
	Stream
	Module // accepted, but never sent
	New
	ByKey   // publish on __keyspace@DB__:KEY
	ByEvent // publish on __keyevent@DB__:EVENT
	Miss

	all     = New - 1
	letters = "g$lshzxetdnKEm"
)

// Parse reads the value of notify-keyspace-events.
func Parse(text string) (classes Classes, err error) {
	for _, letter := range text {
		switch at := strings.IndexRune(letters, letter); {
		case letter == 'A':
			classes |= all
		case at < 0:
			return 0, errors.New("Invalid event class character. Use 'Ag$lshzxeKEtmdn'.") //nolint:revive,staticcheck // Redis's words
		default:
			classes |= 1 << at
		}
	}
	return classes, nil
}

func (c Classes) String() string {
	var text []byte
	if c&all == all {
		text, c = append(text, 'A'), c&^all
	}
	for at := range len(letters) {
		if c&(1<<at) != 0 {
			text = append(text, letters[at])
		}
	}
	return string(text)
}

// Published returns the kinds of event that reach some channel.
func (c Classes) Published() Classes {
	if c&(ByKey|ByEvent) == 0 {
		return 0
	}
	return c
}
