package control

import (
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"go.etcd.io/raft/v3/raftpb"
	"google.golang.org/protobuf/proto"
)

// A member still greets its seeds now and then, which is how nodes that have all moved find each other.
const memberGreetInterval = time.Second

// joining is a node's search for its group.
type joining struct {
	greetedAt time.Duration
	answers   map[string]*Message // the latest from each seed
	refusal   string              // why the group will not have this node
	refusedAt time.Duration
}

func (m *Machine) greet() {
	interval := retryInterval
	if m.topology != nil {
		interval = memberGreetInterval
	}
	if m.greetedAt != 0 && m.now-m.greetedAt < interval || m.topology == nil && m.local.Loading {
		return
	}
	m.greetedAt = m.now
	hasData := m.local.Digest != "" || m.topology != nil && m.local.LogEnd > 0
	mayLeave := m.topology != nil && m.applied == foundingIndex && !m.local.Loading
	for _, seed := range m.Seeds {
		m.sendTo(seed, Message{Hello: &Hello{Seed: seed, Seeds: m.Seeds, HasData: hasData, MayLeave: mayLeave}})
	}
}

func (m *Machine) answer(message *Message, isOurs bool) {
	from, hello := message.From, message.Hello
	answer := &Answer{Seed: hello.Seed, Seeds: m.Seeds, Local: m.local, Incarnation: m.Identity.Incarnation}
	switch {
	case m.newStart != nil:
		return // it would say that it has no group
	case m.topology == nil || isOurs:
	case m.topology.Node(from.ID) != nil:
		term, _ := m.storage.Term(m.applied) // it has that much
		answer.Welcome = encode(snapshotOf(m.topology, m.config, m.applied, term))
	case message.Group != "" && (!hello.MayLeave || !slices.Equal(hello.Seeds, m.Seeds)):
		answer.Refusal = fmt.Sprintf("%s belongs to another group; to join that one, start this node with an empty data folder", m.Node.Address)
	case hello.HasData:
		answer.Refusal = "this node holds data of its own, which joining would erase; start it with an empty data folder"
	default:
		answer.Refusal = m.considerJoining(from, hello.Seeds)
	}
	m.sendTo(from.Address, Message{To: from.ID, Answer: answer})
}

func (m *Machine) takeAnswer(message *Message, isOurs bool) {
	answer := message.Answer
	if answer.Refusal != "" {
		m.refusal, m.refusedAt = answer.Refusal, m.now
	}
	switch {
	case isOurs || m.newStart != nil:
	case answer.Welcome != nil:
		m.takeWelcome(answer.Welcome)
	case m.topology == nil && slices.Contains(m.Seeds, answer.Seed):
		if m.answers == nil {
			m.answers = make(map[string]*Message)
		}
		if last := m.answers[answer.Seed]; last == nil || last.Group == "" || last.From.ID != message.From.ID {
			m.answers[answer.Seed] = message
		}
		if m.whyNotFound() == "" {
			m.found()
		}
	}
}

// takeWelcome gives up a group only if that never got going and the other has: a founder that is wiped at once founds twice.
func (m *Machine) takeWelcome(encoded []byte) {
	var snapshot raftpb.Snapshot
	var offered Topology
	if proto.Unmarshal(encoded, &snapshot) != nil || json.Unmarshal(snapshot.GetData(), &offered) != nil || !offered.isUsable() || offered.Node(m.Node.ID) == nil {
		return
	}
	if at := snapshot.GetMetadata(); at.GetIndex() < foundingIndex || len(at.GetConfState().GetVoters()) == 0 {
		return
	}
	if m.topology != nil && (m.applied > foundingIndex || snapshot.GetMetadata().GetIndex() == foundingIndex) {
		if m.applied > foundingIndex {
			m.refusal, m.refusedAt = "a peer belongs to another group", m.now
		}
		return
	}
	m.newStart, m.refusal = &snapshot, ""
}

// whyNotFound returns what a node without a group is waiting for, or nothing if it is to found one.
func (m *Machine) whyNotFound() string {
	var holder *Message
	seen := make(map[NodeID]string)
	for _, seed := range m.Seeds {
		if a := m.answers[seed]; a != nil && a.Group != "" {
			return "it waits for the group of " + seed + " to take it in, which needs a majority of that group's voters"
		}
	}
	for _, seed := range m.Seeds {
		switch a := m.answers[seed]; {
		case a == nil:
			return seed + " has not answered, and a group is founded only once every peer has"
		case a.From.Shard != 0:
			return seed + " is to hold a shard that a new group does not have"
		case a.Answer.Local.Loading:
			return seed + " is loading its data"
		case !slices.Equal(slices.Sorted(slices.Values(a.Answer.Seeds)), slices.Sorted(slices.Values(m.Seeds))) || a.Answer.Seeds[0] != m.Seeds[0]:
			return seed + " has another list of peers; give all the same one"
		case seen[a.From.ID] != "":
			return seed + " and " + seen[a.From.ID] + " are the same node, or have copies of one data folder"
		case a.Answer.Local.Digest != "" && holder != nil && holder.Answer.Local.Digest != a.Answer.Local.Digest:
			return seed + " and " + holder.Answer.Seed + " hold different data; start one of them with an empty data folder"
		case a.Answer.Local.Digest != "":
			holder = a
		}
		seen[m.answers[seed].From.ID] = seed
	}
	switch {
	case !slices.ContainsFunc(m.Seeds, func(seed string) bool { return !m.answers[seed].From.Witness }):
		return "every peer is a sentinel, and none holds data"
	case m.answers[m.Seeds[0]].From.ID != m.Node.ID:
		return "it waits for " + m.Seeds[0] + ", the first of the peers, to found the group"
	}
	return ""
}

const foundingIndex = 1

// found makes all the peers members at once. So nothing is decided, and nothing written, until a majority of the voters has joined.
func (m *Machine) found() {
	topology, config := &Topology{Group: m.NewGroup(), Shards: make([]Shard, 1)}, new(raftpb.ConfState)
	hasData := slices.ContainsFunc(m.Seeds, func(seed string) bool { return m.answers[seed].Answer.Local.Digest != "" })
	for i, seed := range m.Seeds {
		a, shard := m.answers[seed], &topology.Shards[0]
		topology.Nodes = append(topology.Nodes, a.From)
		if !a.From.Witness && (a.Answer.Local.Digest != "") == hasData {
			shard.InSync = append(shard.InSync, Member{a.From.ID, a.Answer.Incarnation})
		}
		if i < votersFor(len(m.Seeds)) {
			config.Voters = append(config.Voters, uint64(a.From.ID))
		} else {
			config.Learners = append(config.Learners, uint64(a.From.ID))
		}
	}
	topology.Events = []Event{m.event("founded", "%s has founded the group, with %d nodes", m.Node.Address, len(m.Seeds))}
	m.newStart = snapshotOf(topology, config, foundingIndex, 1)
}
