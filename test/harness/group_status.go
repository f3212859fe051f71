package harness

import (
	"slices"
)

// GroupStatus is the group as one member sees it.
type GroupStatus struct {
	Self     NodeID
	Group    string // empty until the member has joined
	Leader   NodeID
	Nodes    []NodeStatus
	Shards   []ShardStatus
	Problems []string
	Events   []struct{ Kind, Text string }
	Layout   uint64
	Owners   []struct{ First, Last, Shard int }
	Moves    []MoveStatus
	Plan     struct {
		Transfers []struct{ To int }
		Setback   string
	}

	text string
}

// NodeID is a node's ID as the JSON spells it.
type NodeID string

// UnmarshalJSON keeps the spelling, as tests only compare IDs.
func (id *NodeID) UnmarshalJSON(text []byte) error {
	*id = NodeID(text)
	return nil
}

// NodeStatus is one member in a GroupStatus.
type NodeStatus struct {
	ID                            NodeID
	Address, Fault                string
	Witness, Voter, Live, Loading bool
	Shard                         int
	InSync                        bool  `json:"in_sync"`
	LogEnd                        int64 `json:"log_end"`
}

// ShardStatus is one shard in a GroupStatus.
type ShardStatus struct {
	Epoch       uint64
	Primary     NodeID
	Serving     bool
	InUse       bool `json:"in_use"`
	CanFailOver bool `json:"can_fail_over"`
}

// IsPrimary reports whether the member that was asked serves as the primary.
func (s GroupStatus) IsPrimary() bool {
	return len(s.Shards) > 0 && s.Shards[0].Serving && s.Shards[0].Primary == s.Self
}

// Node returns the member at an address, or nothing.
func (s GroupStatus) Node(address string) NodeStatus {
	if at := slices.IndexFunc(s.Nodes, func(n NodeStatus) bool { return n.Address == address }); at >= 0 {
		return s.Nodes[at]
	}
	return NodeStatus{}
}

func (s GroupStatus) isWhole(size int) bool {
	const maxVoters = 5
	mustVote := size <= maxVoters && size%2 == 1
	return len(s.Nodes) == size && s.Shards[0].Serving && !slices.ContainsFunc(s.Nodes, func(n NodeStatus) bool {
		return !n.Live || n.Loading || mustVote && !n.Voter || !n.Witness && !n.InSync
	})
}
