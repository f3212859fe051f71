package command

import "redoubt/internal/numeric"

// KeySpec says where a run of keys is among a command's arguments, and what the
// command does to them. Make one with Key, KeyRange or CountedKeys.
type KeySpec struct {
	Index   int
	Last    int // the last key's distance from Index or, if negative, from the end
	Step    int
	Counted bool // the argument at Index says how many keys follow it
	Use     KeyUse

	// Find, if set, locates keys that have no fixed place; it may find none.
	// Clients are then told to look for Keyword from Index on, and to take one
	// Limit-th of what follows if Limit is set. Without a Keyword they must ask.
	Find    func(args [][]byte) (first, last int, valid bool)
	Keyword string
	Limit   int

	// Unless, if set, spots a request in which the place holds no key.
	Unless func(args [][]byte) bool

	// UseIn, if set, narrows Use for the options of one request.
	UseIn func(args [][]byte) KeyUse
}

// KeyUse is one of RO, RW, OW and RM, with what happens to the user's data.
type KeyUse uint32

// The uses of a key, in the order in which COMMAND lists them.
const (
	RO KeyUse = 1 << iota // read
	RW                    // read and written
	OW                    // overwritten
	RM                    // removed
	Access
	Update
	Insert
	Delete
	NotKey     // a channel, which is routed like a key
	Incomplete // what clients are told may not find every key
	VariableUse
)

// Names returns the use as COMMAND shows it.
func (u KeyUse) Names() []string {
	return namesOf(uint32(u), "RO", "RW", "OW", "RM", "access", "update", "insert", "delete", "not_key", "incomplete", "variable_flags")
}

// Key is the one key at index.
func Key(index int, use KeyUse) KeySpec { return KeyRange(index, 0, 1, use) }

// KeyRange is every step-th argument from index up to last; see KeySpec.Last.
func KeyRange(index, last, step int, use KeyUse) KeySpec {
	return KeySpec{Index: index, Last: last, Step: step, Use: use}
}

// CountedKeys is the keys that follow their count, which is at index.
func CountedKeys(index int, use KeyUse) KeySpec {
	return KeySpec{Index: index, Step: 1, Counted: true, Use: use}
}

// Keys lists a command's key specs.
func Keys(specs ...KeySpec) []KeySpec { return specs }

// FirstKey is Keys(Key(1, use)), as most commands have.
func FirstKey(use KeyUse) []KeySpec { return Keys(Key(1, use)) }

// IsMovable reports whether the places of the keys depend on the request.
func (k KeySpec) IsMovable() bool { return k.Counted || k.Find != nil }

// Locate returns the positions of the keys in a request of the right arity. If
// their count is not valid the range is empty, and the handler must refuse it.
func (k *KeySpec) Locate(args [][]byte) (first, last, step int, valid bool) {
	switch {
	case k.Unless != nil && k.Unless(args):
		return 1, 0, 1, true
	case k.Find != nil:
		if first, last, valid = k.Find(args); !valid {
			return 1, 0, 1, false
		}
		return first, last, 1, true
	case k.Counted:
		count, ok := numeric.ParseInt(args[k.Index])
		if !ok || count < 1 || count >= int64(len(args)-k.Index) {
			return 1, 0, 1, false
		}
		return k.Index + 1, k.Index + int(count), 1, true
	case k.Last < 0:
		return k.Index, len(args) + k.Last, k.Step, true
	}
	return k.Index, k.Index + k.Last, k.Step, true
}
