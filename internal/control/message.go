package control

import "time"

// Message is all that nodes say to each other, apart from the data. It has one of its
// last parts. Any may be lost, delayed, repeated or delivered to the wrong node.
type Message struct {
	Group string `json:"group"` // empty until the sender has joined one
	From  Node   `json:"from"`
	Boot  uint64 `json:"boot"`         // the sender's
	To    NodeID `json:"to,omitempty"` // zero for whoever is at the address

	Raft     []byte           `json:"raft,omitempty"`
	Beat     *Beat            `json:"beat,omitempty"`
	Hello    *Hello           `json:"hello,omitempty"`
	Answer   *Answer          `json:"answer,omitempty"`
	HandOver *HandOverRequest `json:"hand_over,omitempty"`
}

// Envelope is a message to be sent.
type Envelope struct {
	Address string
	Message Message
}

// Local is what a node knows of its own copy of the data.
type Local struct {
	Loading  bool   `json:"loading,omitempty"`
	Fault    string `json:"fault,omitempty"` // why it cannot take writes
	Priority int    `json:"priority"`

	// The log ends at this offset, with a byte that was written in this epoch.
	LogEpoch uint64 `json:"log_epoch"`
	LogEnd   int64  `json:"log_end"`

	// Digest is of the data of a node that has yet to join, or empty if it has none.
	Digest string `json:"digest,omitempty"`
}

// Beat is a node's sign of life. It carries all that a poll would ask, so no promotion waits for one.
type Beat struct {
	Local
	Incarnation uint64        `json:"incarnation"`
	Boot        uint64        `json:"boot"`
	SentAt      time.Duration `json:"sent_at"`
	Leaving     bool          `json:"leaving,omitempty"`

	// What the sender knows of the group's decisions.
	Leader  NodeID `json:"leader,omitempty"`
	Term    uint64 `json:"term"`
	Applied uint64 `json:"applied"`
	Hearsay

	// The rest is about this epoch of the sender's shard.
	Epoch    uint64        `json:"epoch"`
	Echo     time.Duration `json:"echo,omitempty"`     // the SentAt of the primary's last beat
	Suspects bool          `json:"suspects,omitempty"` // the primary is silent, or has resigned
	Unheard  []NodeID      `json:"unheard,omitempty"`  // replicas whose echoes would not reach the primary
	Serves   bool          `json:"serves,omitempty"`
	Resigns  string        `json:"resigns,omitempty"` // why the primary asks to be replaced
}

// Hearsay is what Raft's leader tells those who hear only their own shard and the voters.
type Hearsay struct {
	// Sum is of the lists, or zero if they are empty. Every beat has it, so that the lists go only to one that lacks them.
	Sum    uint32   `json:"hearsay,omitempty"`
	Silent []NodeID `json:"silent,omitempty"`
	Down   []int    `json:"down,omitempty"` // shards that do not serve
}

// Hello asks whoever is at one of the sender's seeds about its group.
type Hello struct {
	Seed      string     `json:"seed"`
	Seeds     []string   `json:"seeds,omitempty"`
	IsCluster bool       `json:"cluster,omitempty"`
	Watches   bool       `json:"watches,omitempty"`
	HasData   bool       `json:"has_data,omitempty"`
	Brings    Belongings `json:"brings"`
	// Meets says that an operator has told the sender, a cluster of its own, to join this one.
	Meets bool `json:"meets,omitempty"`
	// MayLeave says that the sender's group has never decided anything.
	MayLeave bool `json:"may_leave,omitempty"`
}

// Answer follows a Hello, or a beat from a node that is not a member.
type Answer struct {
	Seed        string    `json:"seed,omitempty"`
	Seeds       []string  `json:"seeds,omitempty"`
	Local       Local     `json:"local"`
	Incarnation uint64    `json:"incarnation"`
	Formation   Formation `json:"formation,omitzero"`

	Welcome []byte `json:"welcome,omitempty"` // a Raft snapshot in which the asker is a member
	Refusal string `json:"refusal,omitempty"`
}

// HandOverRequest asks a primary for a planned failover.
type HandOverRequest struct {
	Epoch  uint64 `json:"epoch"`
	Target NodeID `json:"target,omitempty"` // zero for the best
}
