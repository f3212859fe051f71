package control

import (
	"fmt"
	"slices"

	"go.etcd.io/raft/v3/raftpb"

	"redoubt/internal/hashslot"
)

const foundingIndex = 1

// Formation is what a node would have a new group be.
type Formation struct {
	IsCluster bool `json:"cluster,omitempty"`
	Watches   bool `json:"watches,omitempty"`
	// One that is negative follows from the number of nodes.
	Shards   int `json:"shards,omitempty"`
	Replicas int `json:"replicas,omitempty"`
}

// sizes prefers two copies of each shard.
func (f Formation) sizes(nodes int) (shards, replicas int) {
	switch shards, replicas = f.Shards, f.Replicas; {
	case !f.IsCluster:
		return 1, nodes - 1
	case shards < 0 && replicas < 0:
		shards = max(nodes/2, 1)
	case shards < 0:
		shards = max(nodes/(replicas+1), 1)
	}
	if replicas < 0 {
		replicas = max(nodes/shards-1, 0)
	}
	return shards, replicas
}

// whyNotFound returns what a node without a group is waiting for, or nothing if it is to found one.
func (m *Machine) whyNotFound() string {
	for _, seed := range m.Seeds {
		if a := m.answers[seed]; a != nil && a.Group != "" {
			return "it waits for the group of " + seed + " to take it in, which needs a majority of that group's voters"
		}
	}
	if at := slices.IndexFunc(m.Seeds, func(seed string) bool { return m.answers[seed] == nil }); at >= 0 {
		return m.Seeds[at] + " has not answered, and a group is founded only once every peer has"
	}
	var holder, first *Message
	seen, seeds, servers := make(map[NodeID]string), slices.Sorted(slices.Values(m.Seeds)), 0
	for _, seed := range m.Seeds {
		switch a := m.answers[seed]; {
		case a.Answer.Local.Loading:
			return seed + " is loading its data"
		case !slices.Equal(slices.Sorted(slices.Values(a.Answer.Seeds)), seeds) || a.Answer.Seeds[0] != m.Seeds[0]:
			return seed + " has another list of peers; give all the same one"
		case seen[a.From.ID] != "":
			return seed + " and " + seen[a.From.ID] + " are the same node, or have copies of one data folder"
		case a.From.Witness:
		case first != nil && first.Answer.Formation != a.Answer.Formation:
			return seed + " and " + first.Answer.Seed + " differ in cluster-enabled, shards or replicas; give all the same"
		case a.Answer.Local.Digest != "" && holder != nil && holder.Answer.Local.Digest != a.Answer.Local.Digest:
			return seed + " and " + holder.Answer.Seed + " hold different data; start one of them with an empty data folder"
		default:
			if first, servers = a, servers+1; a.Answer.Local.Digest != "" {
				holder = a
			}
		}
		seen[m.answers[seed].From.ID] = seed
	}
	if first == nil {
		return "every peer is a sentinel, and none holds data"
	}
	switch shards, replicas := first.Answer.Formation.sizes(servers); {
	case shards < 1 || replicas < 0 || shards > servers || replicas >= servers/shards:
		return fmt.Sprintf("%d shards of %d copies take more than the %d servers among the peers", shards, replicas+1, servers)
	case m.answers[m.Seeds[0]].From.ID != m.Node.ID:
		return "it waits for " + m.Seeds[0] + ", the first of the peers, to found the group"
	}
	return ""
}

// found makes all the peers members at once. So nothing is decided, and nothing written, until a majority of the voters has joined.
func (m *Machine) found() {
	t, answers := &Topology{Group: m.NewGroup()}, make(map[NodeID]*Answer)
	var holders, empty []Node
	for _, seed := range m.Seeds {
		a := m.answers[seed]
		node := a.From.placedAs(new(Node))
		switch t.Nodes, answers[node.ID] = append(t.Nodes, node), a.Answer; {
		case a.Answer.Local.Digest != "" && !node.Witness:
			holders = append(holders, node)
		case !node.Witness:
			empty = append(empty, node)
		}
	}
	servers := slices.Concat(holders, empty)
	formation := answers[servers[0].ID].Formation
	shards, replicas := formation.sizes(len(servers))
	for index, copies := range arrange(servers, shards, replicas) {
		var shard Shard
		for _, node := range copies {
			if t.Nodes[slices.IndexFunc(t.Nodes, hasID(node.ID))].Shard = index; index > 0 || len(holders) == 0 || answers[node.ID].Local.Digest != "" {
				shard.InSync = append(shard.InSync, Member{node.ID, answers[node.ID].Incarnation})
			}
		}
		t.Shards = append(t.Shards, shard)
	}
	if formation.IsCluster {
		t.Slots = divideSlots(shards, replicas, len(holders) > 0)
	}
	t.Events = []Event{m.event("founded", "%s has founded the group, with %d nodes", m.Node.Address, len(m.Seeds))}
	voters, _ := SpreadOut(t.Nodes, votersFor(t.Nodes, t.IsCluster))
	m.newStart = snapshotOf(t, configOf(voters...), foundingIndex, 1)
}

// divideSlots leaves them all with the first shard if that has data, and plans to move them.
func divideSlots(shards, replicas int, firstHasData bool) Slots {
	s := Slots{IsCluster: true, Replicas: replicas}
	start := func(shard int) int { return (2*shard*hashslot.Count + shards) / (2 * shards) }
	for shard := range shards {
		s.Owners = append(s.Owners, Span{start(shard), start(shard+1) - 1, shard})
	}
	if firstHasData && shards > 1 {
		s.Plan = Plan{ID: 1, Purpose: "spread the founder's data", Slots: hashslot.Count - start(1)}
		for _, span := range s.Owners[1:] {
			s.Plan.Transfers = append(s.Plan.Transfers, Transfer{span.Shard, hashslot.Range(span.First, span.Last)})
		}
		s.Owners = []Span{{0, hashslot.Count - 1, 0}}
	}
	return s
}

func configOf(voters ...Node) *raftpb.ConfState {
	config := new(raftpb.ConfState)
	for _, voter := range voters {
		config.Voters = append(config.Voters, uint64(voter.ID))
	}
	return config
}
