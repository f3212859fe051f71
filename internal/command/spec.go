// Package command declares what a command is, and what its handler may use.
//
// A command is declared once, as a Spec. Locking, the checks before it runs
// and COMMAND all derive from that. The packages below this one each declare a
// family of commands.
//
// A handler sees its arguments, keys that are already locked, and a reply
// writer; it knows nothing of sockets, disks or roles. It returns an error only
// before it has changed anything. If it changes something it says so with
// Changed, and the command is logged as it was sent, unless the handler logs a
// deterministic effect in its place: replaying the log must give the same data
// at any time, on any machine. It also reports each changed key with Notify.
package command

import (
	"iter"
	"math/bits"
)

// Spec declares a command.
type Spec struct {
	Name string // in lower case; a subcommand's is without its parent's

	// Arity counts the arguments, the name included. A negative one is a minimum.
	Arity int

	Flags      Flags
	Categories Categories // besides those that Flags imply
	Keys       []KeySpec
	Tips       string // hints for cluster clients, between spaces
	Syntax     string // the arguments, for people
	Summary    string

	// Channels says which arguments name channels, if any do.
	Channels ChannelSpec

	// ReachesAnyKey, unless nil, spots a request that finds keys by pattern. It
	// then runs under every lock, and only for a user who may read every key.
	ReachesAnyKey func(args [][]byte) bool

	// FlagsFor, unless nil, gives the flags of one request of the right arity,
	// as a script declares them. It may be called with no lock held.
	FlagsFor func(args [][]byte) Flags

	Run         func(*Context) error
	Subcommands []Spec

	// NewTable sets these.
	ID       int // small and unique, to index statistics
	FullName string
	Group    string
}

// ChannelSpec is the channels from the argument at First to the one at Last, where -1 is the end.
type ChannelSpec struct {
	First, Last int
	Patterns    bool
}

// Flags say how a command may be run.
type Flags uint32

// The flags, in the order in which COMMAND lists them.
const (
	Write Flags = 1 << iota
	ReadOnly
	DenyOOM // may use more memory
	Admin
	PubSub
	NoScript
	Blocking
	Loading // allowed while the data loads
	Stale   // allowed on a replica that is out of date
	SkipMonitor
	SkipSlowLog
	Asking // is served for a slot that is being imported
	Fast
	NoAuth
	NoMandatoryKeys
	NoAsyncLoading
	NoMulti
	MovableKeys // NewTable derives it from Keys
	AllowBusy

	// The rest are ours alone.

	AllKeys         // needs every stripe locked
	MayReplicate    // is held up by a pause of writes, although it is not one
	Immediate       // is not queued in a transaction
	WhileSubscribed // is allowed to a subscriber in RESP2
	RunsScript      // uses data through other commands
	WithoutData     // is allowed while the data loads, unlike in Redis
)

// Names returns the flags as COMMAND shows them.
func (f Flags) Names() []string {
	return namesOf(uint32(f&(AllKeys-1)), "write", "readonly", "denyoom", "admin", "pubsub", "noscript", "blocking", "loading", "stale",
		"skip_monitor", "skip_slowlog", "asking", "fast", "no_auth", "no_mandatory_keys", "no_async_loading", "no_multi", "movablekeys", "allow_busy")
}

// Categories are the groups by which ACL rules name commands.
type Categories uint32

// The categories, in the order in which COMMAND lists them.
const (
	OnKeyspace Categories = 1 << iota
	reads
	writes
	OnSets
	OnSortedSets
	OnLists
	OnHashes
	OnStrings
	OnBitmaps
	OnHyperLogLogs
	OnPlaces
	OnStreams
	onPubSub
	Administrative
	fast
	slow
	blocking
	Dangerous
	OnConnection
	OnTransactions
	OnScripts
	OnBloomFilters

	// AllCategories is every category.
	AllCategories Categories = 1<<iota - 1
)

// Names returns the categories, without their "@".
func (c Categories) Names() []string {
	return namesOf(uint32(c), "keyspace", "read", "write", "set", "sortedset", "list", "hash", "string", "bitmap", "hyperloglog",
		"geo", "stream", "pubsub", "admin", "fast", "slow", "blocking", "dangerous", "connection", "transaction", "scripting", "bloom")
}

func (f Flags) impliedCategories() (c Categories) {
	if f&Write != 0 {
		c |= writes
	}
	if f&ReadOnly != 0 {
		c |= reads
	}
	if f&Admin != 0 {
		c |= Administrative | Dangerous
	}
	if f&PubSub != 0 {
		c |= onPubSub
	}
	if f&Blocking != 0 {
		c |= blocking
	}
	if f&Fast != 0 {
		return c | fast
	}
	return c | slow
}

func namesOf(set uint32, names ...string) (present []string) {
	for ; set != 0; set &= set - 1 {
		present = append(present, names[bits.TrailingZeros32(set)])
	}
	return present
}

// Accepts reports whether the arity allows this many arguments.
func (s *Spec) Accepts(args int) bool {
	return args == s.Arity || s.Arity < 0 && args >= -s.Arity
}

// UsesData reports whether the command reads or writes keys, rather than the
// state of its connection or of the server.
func (s *Spec) UsesData() bool { return s.Flags&(Write|ReadOnly|RunsScript) != 0 }

// KeysIn yields the keys among a request's arguments.
func (s *Spec) KeysIn(args [][]byte) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		for i := range s.Keys {
			first, last, step, _ := s.Keys[i].Locate(args)
			for at := first; at <= last; at += step {
				if !yield(args[at]) {
					return
				}
			}
		}
	}
}

// InCategory adds a category to every one of some commands, and returns them.
func InCategory(category Categories, specs []Spec) []Spec {
	for i := range specs {
		specs[i].Categories |= category
	}
	return specs
}
