package control

import (
	"slices"

	"redoubt/internal/hashslot"
)

// NoShard is the owner of a slot that has none.
const NoShard = -1

// Slots is the part of a topology that only a cluster has.
type Slots struct {
	IsCluster bool `json:"cluster,omitempty"`
	// Replicas is how many each shard is kept supplied with, from the spares.
	Replicas int `json:"replicas,omitempty"`
	// Layout rises with every change to these fields, to the nodes or to an epoch.
	Layout uint64 `json:"layout"`

	Owners []Span     `json:"owners,omitempty"` // in order
	Open   []OpenSlot `json:"open,omitempty"`
	Moves  []Move     `json:"moves,omitempty"`
	Plan   Plan       `json:"plan,omitzero"`

	uses []shardUse
}

// Span is a run of slots that one shard owns.
type Span struct {
	First int `json:"first"`
	Last  int `json:"last"`
	Shard int `json:"shard"`
}

// OpenSlot is one whose keys are moved one by one, by MIGRATE, while both shards serve it.
type OpenSlot struct {
	Slot int `json:"slot"`
	To   int `json:"to"`
}

// Move is an attempt to move some slots at once. It ends with the epoch of either shard.
type Move struct {
	ID        uint64       `json:"id"`
	From      int          `json:"from"`
	To        int          `json:"to"`
	FromEpoch uint64       `json:"from_epoch"`
	ToEpoch   uint64       `json:"to_epoch"`
	Slots     hashslot.Set `json:"slots"`
}

// Plan is the slots that are yet to be moved. Their owners go on trying until none is left.
type Plan struct {
	ID          int64      `json:"id"`
	Purpose     string     `json:"purpose"`
	Slots       int        `json:"slots"` // as it began
	Transfers   []Transfer `json:"transfers,omitempty"`
	Setback     string     `json:"setback,omitempty"` // why the last move failed
	IsCancelled bool       `json:"cancelled,omitempty"`
}

// Transfer is the slots that one shard is to get.
type Transfer struct {
	To    int          `json:"to"`
	Slots hashslot.Set `json:"slots"`
}

// IsRunning reports that slots are left.
func (p *Plan) IsRunning() bool { return len(p.Transfers) > 0 }

// Left returns the slots that are yet to be moved.
func (p *Plan) Left() (slots hashslot.Set) {
	for i := range p.Transfers {
		slots = slots.With(p.Transfers[i].Slots)
	}
	return slots
}

type shardUse uint8

const (
	unused shardUse = iota
	awaitsSlots
	holdsData
)

func (t *Topology) indexSlots() (isSound bool) {
	t.uses, isSound = make([]shardUse, len(t.Shards)), true
	use := func(shard int, how shardUse, slots ...int) {
		if isSound = isSound && t.hasShard(shard) && !slices.ContainsFunc(slots, func(slot int) bool { return slot < 0 || slot >= hashslot.Count }); isSound {
			t.uses[shard] = max(t.uses[shard], how)
		}
	}
	for _, span := range t.Owners {
		use(span.Shard, holdsData, span.First, span.Last)
	}
	for _, open := range t.Open {
		use(open.To, holdsData, open.Slot)
	}
	for i := range t.Moves {
		use(t.Moves[i].From, holdsData)
		use(t.Moves[i].To, awaitsSlots)
	}
	for i := range t.Plan.Transfers {
		use(t.Plan.Transfers[i].To, awaitsSlots)
	}
	return isSound
}

// HoldsData reports whether a shard may have keys that no other has.
func (s *Slots) HoldsData(shard int) bool { return !s.IsCluster || s.uses[shard] == holdsData }

// IsInUse is false for a shard whose nodes are spares.
func (s *Slots) IsInUse(shard int) bool { return !s.IsCluster || s.uses[shard] != unused }

// OwnerOf returns the shard that owns a slot, or NoShard.
func (s *Slots) OwnerOf(slot int) int {
	at, _ := slices.BinarySearchFunc(s.Owners, slot, func(span Span, slot int) int { return span.Last - slot })
	if at == len(s.Owners) || s.Owners[at].First > slot {
		return NoShard
	}
	return s.Owners[at].Shard
}

// SlotsOf returns those that a shard owns.
func (s *Slots) SlotsOf(shard int) (slots hashslot.Set) {
	for _, span := range s.Owners {
		if span.Shard == shard {
			slots.AddRange(span.First, span.Last)
		}
	}
	return slots
}

// SlotCounts returns how many each shard owns, of those that own any.
func (s *Slots) SlotCounts() map[int]int {
	counts := make(map[int]int)
	for _, span := range s.Owners {
		counts[span.Shard] += span.Last - span.First + 1
	}
	return counts
}

// Assigned returns the slots that have an owner.
func (s *Slots) Assigned() (slots hashslot.Set) {
	for _, span := range s.Owners {
		slots.AddRange(span.First, span.Last)
	}
	return slots
}

// OpenTo returns the shard that an open slot goes to, or NoShard if it is not open.
func (s *Slots) OpenTo(slot int) int {
	if at := slices.IndexFunc(s.Open, func(open OpenSlot) bool { return open.Slot == slot }); at >= 0 {
		return s.Open[at].To
	}
	return NoShard
}

// MoveFrom returns the move that a shard is the source of, or nil. There is one at a time.
func (s *Slots) MoveFrom(shard int) *Move {
	return s.findMove(func(move *Move) bool { return move.From == shard })
}

// MoveTo is the same for a target.
func (s *Slots) MoveTo(shard int) *Move {
	return s.findMove(func(move *Move) bool { return move.To == shard })
}

func (s *Slots) findMove(matches func(*Move) bool) *Move {
	for i := range s.Moves {
		if matches(&s.Moves[i]) {
			return &s.Moves[i]
		}
	}
	return nil
}

// assign also ends all else that was under way for the slots.
func (s *Slots) assign(slots hashslot.Set, to int) {
	var owners []Span
	for slot, rest := 0, s.Owners; slot < hashslot.Count; slot++ {
		for len(rest) > 0 && rest[0].Last < slot {
			rest = rest[1:]
		}
		owner := NoShard
		if slots.Has(slot) {
			owner = to
		} else if len(rest) > 0 && rest[0].First <= slot {
			owner = rest[0].Shard
		}
		if last := len(owners) - 1; last >= 0 && owners[last].Shard == owner && owners[last].Last == slot-1 {
			owners[last].Last = slot
		} else if owner != NoShard {
			owners = append(owners, Span{slot, slot, owner})
		}
	}
	s.Owners = owners
	s.Open = slices.DeleteFunc(slices.Clone(s.Open), func(open OpenSlot) bool { return slots.Has(open.Slot) })
	s.Moves = slices.DeleteFunc(slices.Clone(s.Moves), func(move Move) bool { return !move.Slots.Within(slots).IsEmpty() })
	transfers := s.Plan.Transfers
	s.Plan.Transfers = nil
	for _, transfer := range transfers {
		if transfer.Slots = transfer.Slots.Without(slots); !transfer.Slots.IsEmpty() {
			s.Plan.Transfers = append(s.Plan.Transfers, transfer)
		}
	}
}
