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

// Seeds are greeted in turn, so many at a time, as all to all would not scale.
const seedsPerGreeting = 16

// joining is a node's search for its group.
type joining struct {
	greetedAt time.Duration
	nextSeed  int
	answers   map[string]*Message // the latest from each seed
	meeting   *meeting
	refusal   string // why the group will not have this node
	refusedAt time.Duration
}

func (m *Machine) greet() {
	interval := retryInterval
	if m.topology != nil && m.meeting == nil {
		interval = memberGreetInterval
	}
	if m.greetedAt != 0 && m.now-m.greetedAt < interval || m.topology == nil && m.local.Loading {
		return
	}
	m.greetedAt = m.now
	hello, most := Hello{IsCluster: m.Formation.IsCluster, Brings: Belongings{Incarnation: m.self().Incarnation}}, seedsPerGreeting
	hello.HasData = m.local.Digest != "" || m.topology != nil && m.local.LogEnd > 0
	hello.MayLeave = m.topology != nil && m.applied == foundingIndex && !m.local.Loading
	switch {
	case m.meeting != nil:
		m.askToMeet(hello.Brings)
		return
	case m.topology == nil && len(m.Seeds) == 0 && m.newStart == nil:
		m.foundAlone()
	case m.topology != nil && m.leader() != 0:
		most = 1
	case m.topology == nil || hello.MayLeave:
		hello.Seeds = m.Seeds
	}
	for range min(most, len(m.Seeds)) {
		hello.Seed, m.nextSeed = m.Seeds[m.nextSeed], (m.nextSeed+1)%len(m.Seeds)
		m.sendTo(hello.Seed, Message{Hello: new(hello)})
	}
}

func (m *Machine) answer(message *Message, isOurs bool) {
	from, hello := message.From, message.Hello
	answer := &Answer{Seed: hello.Seed, Local: m.local, Incarnation: m.self().Incarnation, Formation: m.Formation}
	switch {
	case m.newStart != nil:
		return // it would say that it has no group
	case m.topology == nil:
		answer.Seeds = m.Seeds
	case isOurs:
	case m.topology.Node(from.ID) != nil:
		answer.Welcome = encode(m.snapshot())
	case hello.Watches != m.topology.Watches:
		answer.Refusal = "a sentinel of stock servers and a member of a group cannot be peers"
	case !from.Witness && hello.IsCluster != m.topology.IsCluster:
		answer.Refusal = whyMismatched(m.topology.IsCluster)
	case hello.Meets:
		answer.Refusal = m.considerJoining(from, hello)
	case message.Group != "" && (!hello.MayLeave || !slices.Equal(hello.Seeds, m.Seeds)):
		answer.Refusal = fmt.Sprintf("%s belongs to another group; to join that one, start this node with an empty data folder", m.Node.Address)
	case hello.HasData:
		answer.Refusal = "this node holds data of its own, which joining would erase; start it with an empty data folder"
	default:
		answer.Refusal = m.considerJoining(from, hello)
	}
	m.sendTo(from.Address, Message{To: from.ID, Answer: answer})
}

func whyMismatched(isCluster bool) string {
	if isCluster {
		return "the group is a cluster: start this node with cluster-enabled yes"
	}
	return "the group is not a cluster: start this node without cluster-enabled"
}

func (m *Machine) takeAnswer(message *Message, isOurs bool) {
	answer := message.Answer
	if answer.Refusal != "" {
		m.refusal, m.refusedAt = answer.Refusal, m.now
	}
	if m.meeting != nil && answer.Seed == m.meeting.address {
		m.meeting.refusal = answer.Refusal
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
		if first := m.answers[m.Seeds[0]]; first != nil && first.From.ID == m.Node.ID && m.whyNotFound() == "" {
			m.found()
		}
	}
}

// takeWelcome gives up a group only if that never got going and the other has: a founder that is wiped at once founds twice.
func (m *Machine) takeWelcome(encoded []byte) {
	var snapshot raftpb.Snapshot
	var offered Topology
	if proto.Unmarshal(encoded, &snapshot) != nil || json.Unmarshal(snapshot.GetData(), &offered) != nil || offered.Node(m.Node.ID) == nil {
		return
	}
	if at := snapshot.GetMetadata(); at.GetIndex() < foundingIndex || len(at.GetConfState().GetVoters()) == 0 {
		return
	}
	if m.meeting != nil {
		m.concludeMeeting(&snapshot, &offered)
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
