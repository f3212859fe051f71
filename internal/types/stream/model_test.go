package stream

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"redoubt/internal/types"
)

type modelEntry struct {
	id    ID
	pairs string
}

type modelPending struct {
	consumer    string
	atMs, count int64
}

// subject is a stream with one group at most, and a plain model of it.
type subject struct {
	*Stream
	entries []modelEntry
	pending map[ID]modelPending
}

var groupName = []byte("group")

func (s *subject) clone() *subject {
	return &subject{s.Clone().(*Stream), slices.Clone(s.entries), maps.Clone(s.pending)}
}

func modelOf(e Entry) modelEntry {
	var pairs strings.Builder
	for range e.Pairs {
		field, value := e.Next()
		fmt.Fprintf(&pairs, "%s=%s,", field, value)
	}
	return modelEntry{e.ID, pairs.String()}
}

func (s *subject) someID(rng *rand.Rand) ID {
	if len(s.entries) == 0 || rng.IntN(5) == 0 {
		return ID{rng.Uint64N(s.LastID.Ms + 2), rng.Uint64N(3)}
	}
	return s.entries[rng.IntN(len(s.entries))].id
}

func (s *subject) add(rng *rand.Rand, limits *types.Limits) {
	id, _ := s.LastID.Next()
	if rng.IntN(3) == 0 {
		id = ID{id.Ms + 1 + rng.Uint64N(300), rng.Uint64() >> (1 + rng.IntN(64))}
	}
	values := []string{"", "0", "-0", "007", "-64", "999999999999999999", "-99999999999999999", "9223372036854775807", strings.Repeat("v", rng.IntN(300))}
	var pairs [][]byte
	var text string
	for _, field := range [][]string{{"a", "b"}, {"a", "b"}, {"a", "c"}, {""}}[rng.IntN(4)] {
		value := values[rng.IntN(len(values))]
		pairs, text = append(pairs, []byte(field), []byte(value)), text+field+"="+value+","
	}
	s.Append(id, pairs, limits)
	s.entries = append(s.entries, modelEntry{id, text})
}

func (s *subject) trim(t *testing.T, rng *rand.Rand) {
	how := Trim{MaxLen: rng.Int64N(int64(2*len(s.entries) + 1)), MinID: s.someID(rng), ByID: rng.IntN(2) == 0, WholeNodes: rng.IntN(2) == 0}
	want := max(0, len(s.entries)-int(how.MaxLen))
	if how.ByID {
		want, _ = slices.BinarySearchFunc(s.entries, how.MinID, func(e modelEntry, id ID) int { return e.id.Compare(id) })
	}
	if how.WholeNodes {
		if how.Limit = rng.Int64N(40); how.Limit > 0 {
			want = min(want, int(how.Limit))
		}
		whole := 0
		for _, n := range s.Nodes() {
			if whole+n.Len() > want {
				break
			}
			whole += n.Len()
		}
		want = whole
	}
	if got := s.Trim(how); got != want {
		t.Fatalf("%+v removed %d of %d, want %d", how, got, len(s.entries), want)
	}
	s.entries = s.entries[want:]
}

func (s *subject) changeGroup(t *testing.T, rng *rand.Rand) {
	g := s.EditGroup(groupName)
	if g == nil {
		g, s.pending = s.AddGroup(groupName, ID{}, 0), map[ID]modelPending{}
	}
	id, name := s.someID(rng), fmt.Sprint("consumer", rng.IntN(4))
	consumer, _ := g.EditConsumer([]byte(name))
	switch draw := rng.IntN(1000); {
	case draw == 0:
		s.DeleteGroup(groupName)
		s.pending = nil
	case draw < 10:
		g.DeleteConsumer(consumer)
		maps.DeleteFunc(s.pending, func(_ ID, p modelPending) bool { return p.consumer == name })
	case draw < 300:
		if _, want := s.pending[id]; g.Acknowledge(id) != want {
			t.Fatalf("acknowledging %v did not give %v", id, want)
		}
		delete(s.pending, id)
	default:
		s.pending[id] = modelPending{name, int64(draw), int64(draw) + 1}
		g.SetPending(Pending{id, consumer, int64(draw), int64(draw) + 1})
	}
}

func (s *subject) change(t *testing.T, rng *rand.Rand, limits *types.Limits) {
	switch draw := rng.IntN(300); {
	case draw == 0:
		s.trim(t, rng)
	case draw < 40:
		id, before := s.someID(rng), len(s.entries)
		s.entries = slices.DeleteFunc(s.entries, func(e modelEntry) bool { return e.id == id })
		if s.Delete(id) != (len(s.entries) < before) {
			t.Fatalf("deleting %v gave the wrong answer", id)
		}
	case draw < 160:
		s.add(rng, limits)
	default:
		s.changeGroup(t, rng)
	}
}

func (s *subject) expectEntries(t *testing.T, low, high ID) {
	t.Helper()
	want := slices.DeleteFunc(slices.Clone(s.entries), func(e modelEntry) bool { return e.id.Before(low) || high.Before(e.id) })
	var up, down []modelEntry
	for e := range s.Ascend(low, high) {
		up = append(up, modelOf(e))
	}
	for e := range s.Descend(low, high) {
		down = append(down, modelOf(e))
	}
	if slices.Reverse(down); !slices.Equal(up, want) || !slices.Equal(down, want) {
		t.Fatalf("from %v to %v:\n  up %v\ndown %v\nwant %v", low, high, up, down, want)
	}
	if s.Len() != len(s.entries) || s.Len() > 0 && (s.FirstID() != s.entries[0].id || s.TopID() != s.entries[s.Len()-1].id) {
		t.Fatalf("%d entries from %v to %v, want %v", s.Len(), s.FirstID(), s.TopID(), s.entries)
	}
}

func (s *subject) expectPending(t *testing.T) {
	t.Helper()
	all, held := map[ID]modelPending{}, map[ID]modelPending{}
	for g := range s.Groups() {
		for p := range g.Revisit(ID{}, nil) {
			all[p.ID] = modelPending{string(p.Consumer.Name), p.DeliveredMs, p.Deliveries}
		}
		for c := range g.Consumers() {
			for p := range g.PendingFrom(ID{}, c) {
				held[p.ID] = modelPending{string(c.Name), p.DeliveredMs, p.Deliveries}
			}
		}
	}
	if !maps.Equal(all, s.pending) || !maps.Equal(held, s.pending) {
		t.Fatalf("pending:\n all %v\nheld %v\nwant %v", all, held, s.pending)
	}
}

func (s *subject) expectBytes(t *testing.T) {
	t.Helper()
	want := s.nodes.check(t) + s.groups.check(t)
	for _, n := range s.Nodes() {
		want += cap(n.data)
	}
	for g := range s.Groups() {
		want += g.ownBytes() + g.pending.check(t) + g.numbers.check(t)
		for c := range g.Consumers() {
			c.pending.check(t)
			want += c.bytes()
		}
	}
	if got := s.own().heldBytes; got != want {
		t.Fatalf("%d bytes are counted as %d", want, got)
	}
}

// A stream and its clone both go on changing, as after COPY.
func TestStreamEqualsItsModel(t *testing.T) {
	for seed, limits := range []types.Limits{types.DefaultLimits, {StreamNodeEntries: 1}, {StreamNodeEntries: 5}, {StreamNodeBytes: 500}, {}} {
		rng := rand.New(rand.NewPCG(uint64(seed), 0))
		both := [2]*subject{{Stream: new(Stream)}, {Stream: new(Stream)}}
		for range 50 {
			if from := rng.IntN(4); from < 2 {
				both[1-from] = both[from].clone()
			}
			for range 100 {
				both[rng.IntN(2)].change(t, rng, &limits)
			}
			for _, s := range both {
				s.expectEntries(t, ID{}, MaxID)
				s.expectEntries(t, s.someID(rng), s.someID(rng))
				s.expectPending(t)
				s.expectBytes(t)
			}
		}
	}
}

// This is for the race detector, as well as for the comparison.
func TestACloneIsReadWhileTheStreamChanges(t *testing.T) {
	rng, s := rand.New(rand.NewPCG(9, 0)), &subject{Stream: new(Stream)}
	for range 20 {
		frozen, done := s.clone(), make(chan struct{})
		go func() {
			defer close(done)
			for range 300 {
				s.change(t, rng, &types.DefaultLimits)
			}
		}()
		frozen.expectEntries(t, ID{}, MaxID)
		frozen.expectPending(t)
		<-done
	}
}
