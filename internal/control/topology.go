package control

import (
	"fmt"
	"slices"
	"strconv"
	"time"
)

// NodeID is random, and lasts as long as a node's data folder.
type NodeID uint64

func (id NodeID) String() string { return fmt.Sprintf("%016x", uint64(id)) }

// MarshalText spares programs that read JSON a number that they would round.
func (id NodeID) MarshalText() ([]byte, error) { return []byte(id.String()), nil }

// UnmarshalText reads what MarshalText writes.
func (id *NodeID) UnmarshalText(text []byte) error {
	number, err := strconv.ParseUint(string(text), 16, 64)
	*id = NodeID(number)
	return err
}

// Member is a node, for as long as it has lost nothing that it acknowledged.
type Member struct {
	Node NodeID `json:"node"`
	// Incarnation counts rather than being random, so that a late message from an earlier one cannot pass for a loss.
	Incarnation uint64 `json:"incarnation"`
}

// Node is what the group records of a process.
type Node struct {
	ID              NodeID `json:"id"`
	Address         string `json:"address"`
	SentinelAddress string `json:"sentinel_address,omitempty"`
	Witness         bool   `json:"witness,omitempty"` // votes, but holds no data
	Shard           int    `json:"shard"`
}

// Shard says who may serve some data, and who has all of it that was ever acknowledged.
type Shard struct {
	Version uint64   `json:"version"`
	Epoch   uint64   `json:"epoch"` // zero until the first promotion
	Primary Member   `json:"primary"`
	InSync  []Member `json:"in_sync"`

	// Planned says that the last primary stopped serving before it proposed this one.
	Planned bool `json:"planned,omitempty"`
	// Interim says that the primary is only to bring a preferred replica level, and then hand over.
	Interim bool `json:"interim,omitempty"`
	// Announced is the last primary that was not an interim one, to which clients are sent.
	Announced NodeID `json:"announced"`
}

// IsInSync reports whether a member may be promoted.
func (s *Shard) IsInSync(member Member) bool { return slices.Contains(s.InSync, member) }

func (s Shard) promoting(successor Member) Shard {
	s.Epoch, s.Primary, s.Planned, s.Interim = s.Epoch+1, successor, false, false
	return s
}

// Event is an entry in the group's history.
type Event struct {
	At   time.Time `json:"at"` // by the proposer's clock
	Kind string    `json:"kind"`
	Text string    `json:"text"`
}

const maxEvents = 200

// Topology is the state that Raft replicates. One that has been published never changes.
type Topology struct {
	Group  string  `json:"group"`
	Nodes  []Node  `json:"nodes"`
	Shards []Shard `json:"shards"`
	// Banned were removed by an operator, and do not join again by themselves.
	Banned []Node  `json:"banned,omitempty"`
	Events []Event `json:"events,omitempty"`
}

// Node returns a node's record, or nil.
func (t *Topology) Node(id NodeID) *Node {
	if at := slices.IndexFunc(t.Nodes, hasID(id)); at >= 0 {
		return &t.Nodes[at]
	}
	return nil
}

func (t *Topology) hasShard(index int) bool { return 0 <= index && index < len(t.Shards) }

// isUsable is checked of one that comes from another node.
func (t *Topology) isUsable() bool {
	return len(t.Shards) > 0 && !slices.ContainsFunc(t.Nodes, func(n Node) bool { return n.ID == 0 || !t.hasShard(n.Shard) })
}

func hasID(id NodeID) func(Node) bool { return func(n Node) bool { return n.ID == id } }

func (t *Topology) nameOf(id NodeID) string {
	if node := t.Node(id); node != nil {
		return node.Address
	}
	if at := slices.IndexFunc(t.Banned, hasID(id)); at >= 0 {
		return t.Banned[at].Address
	}
	return "node " + id.String()
}

// copiesOf returns the nodes that are to hold a shard.
func (t *Topology) copiesOf(shard int) []Node {
	return slices.DeleteFunc(slices.Clone(t.Nodes), func(n Node) bool { return n.Witness || n.Shard != shard })
}

// minInSync is the size below which a shard's in-sync set is not reduced.
func (t *Topology) minInSync(shard int) int {
	if len(t.copiesOf(shard)) >= 3 {
		return 2
	}
	return 1
}

// change is a proposal, with one of its parts set. Raft may deliver one late or
// twice, so each states what it expects to find, and otherwise does nothing.
type change struct {
	Shard *shardChange `json:"shard,omitempty"`

	Join     *Node  `json:"join,omitempty"`
	Replaces NodeID `json:"replaces,omitempty"` // with Join
	Update   *Node  `json:"update,omitempty"`
	Ban      NodeID `json:"ban,omitempty"`
	Unban    NodeID `json:"unban,omitempty"`

	Event Event `json:"event"`
}

// shardChange is a compare-and-set on the version in Next.
type shardChange struct {
	Index int   `json:"index"`
	Next  Shard `json:"next"`
}

// applied returns the topology after a change, which is the same one if the change does not hold.
func (t *Topology) applied(c *change) *Topology {
	next := *t
	next.Nodes, next.Banned = slices.Clone(t.Nodes), slices.Clone(t.Banned)
	switch {
	case c.Shard != nil && t.hasShard(c.Shard.Index) && t.Shards[c.Shard.Index].Version == c.Shard.Next.Version:
		shard := c.Shard.Next
		if shard.Version++; !shard.Interim {
			shard.Announced = shard.Primary.Node
		}
		next.Shards = slices.Clone(t.Shards)
		next.Shards[c.Shard.Index] = shard
	case c.Join != nil && t.Node(c.Join.ID) == nil && !slices.ContainsFunc(t.Banned, hasID(c.Join.ID)) && (c.Replaces == 0 || t.Node(c.Replaces) != nil):
		next.Nodes = append(slices.DeleteFunc(next.Nodes, hasID(c.Replaces)), *c.Join)
	case c.Update != nil && t.Node(c.Update.ID) != nil && *t.Node(c.Update.ID) != *c.Update:
		*next.Node(c.Update.ID) = *c.Update
	case t.Node(c.Ban) != nil && len(t.Nodes) > 1:
		next.Nodes, next.Banned = slices.DeleteFunc(next.Nodes, hasID(c.Ban)), append(next.Banned, *t.Node(c.Ban))
	case slices.ContainsFunc(t.Banned, hasID(c.Unban)):
		next.Banned = slices.DeleteFunc(next.Banned, hasID(c.Unban))
	default:
		return t
	}
	if !next.isUsable() {
		return t
	}
	next.Events = append(slices.Clone(t.Events[max(0, len(t.Events)+1-maxEvents):]), c.Event)
	return &next
}
