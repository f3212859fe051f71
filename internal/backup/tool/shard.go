package tool

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"redoubt/internal/backup"
	"redoubt/internal/dataset"
	"redoubt/internal/hashslot"
	"redoubt/internal/store"
)

// identifyShards finds which backups are of a cluster. It reads one snapshot's start for each server, whose backups are all of one shard.
func (s *source) identifyShards(ctx context.Context) {
	byServer := make(map[string]*dataset.Claim)
	for _, t := range slices.Backward(s.timelines) {
		if t.backup == nil {
			continue
		}
		if _, isKnown := byServer[t.backup.Server]; !isKnown {
			if claim, err := t.firstClaim(ctx); err == nil { // whoever needs that snapshot reports the damage
				byServer[t.backup.Server] = claim
			}
		}
	}
	for _, t := range s.timelines {
		if t.backup != nil {
			t.shard = byServer[t.backup.Server]
		}
	}
}

func (t *timeline) firstClaim(ctx context.Context) (*dataset.Claim, error) {
	aux, err := t.readAux(ctx)
	return dataset.ParseClaim([]byte(aux[dataset.ClaimName])), err
}

func mayHaveClaim(piece store.Piece) bool {
	return bytes.Contains(piece.Bytes, []byte(dataset.ClaimName))
}

// cut is a shard's data at some point of a timeline, and the claim that then held.
type cut struct {
	*timeline
	at    backup.Point
	claim *dataset.Claim // nil before the server was of a cluster
}

// tenure is some slots, as a shard last had them.
type tenure struct {
	*cut
	slots hashslot.Set
}

// survey is what a shard's log says up to a target.
type survey struct {
	*cut
	former []transfer // of the slots that it has given up
}

// transfer is slots that go to another shard.
type transfer struct {
	tenure
	to int
}

func (t *timeline) survey(ctx context.Context, until Target, out Output) (*survey, error) {
	first, err := t.firstClaim(ctx)
	if err != nil {
		return nil, err
	}
	commands, err := newCommandReader()
	if err != nil {
		return nil, err
	}
	s := &survey{cut: &cut{t, t.from, first}}
	var read counter
	defer out.showProgress("Surveying the log", t.to.Offset-t.from.Offset, read.Load)()
	err = t.readUntil(ctx, until, func(piece store.Piece) error {
		read.Add(int64(len(piece.Bytes)))
		if s.at.Offset, s.at.Time = piece.Offset+int64(len(piece.Bytes)), piece.Time; !mayHaveClaim(piece) {
			return nil
		}
		return commands.read(piece, s.note)
	})
	if until.isEnd() && s.at.Offset == t.to.Offset {
		s.at.Time = t.to.Time
	} else if !until.time.IsZero() {
		s.at.Time = until.time
	}
	return s, err
}

func (s *survey) note(e *entry) error {
	next, before := dataset.ClaimIn(&e.Request), backup.Point{Origin: store.Origin{Offset: e.offset}, Time: e.time}
	switch {
	case next == nil:
		return nil
	case s.shard != nil && !next.IsOfSameShard(s.shard): // the node has been put to other use
		s.at = before
		return errEnough
	case !next.IsOfSameShard(s.claim):
		s.former = nil
	default:
		if gained := next.Own().Without(s.claim.Own()); !gained.IsEmpty() {
			for i := range s.former {
				s.former[i].slots = s.former[i].slots.Without(gained)
			}
			s.former = slices.DeleteFunc(s.former, func(t transfer) bool { return t.slots.IsEmpty() })
		}
		last := &cut{s.timeline, before, s.claim}
		for heir, slots := range next.Owners {
			if lost := slots.Within(s.claim.Own()); heir != next.Shard && !lost.IsEmpty() {
				s.former = append(s.former, transfer{tenure{last, lost}, heir})
			}
		}
	}
	s.claim = next
	return nil
}

// surveyCluster takes for each shard the best backup that covers a target. It returns nothing unless the target is in a cluster.
func (s *source) surveyCluster(ctx context.Context, until Target, out Output) (map[int]*survey, error) {
	chosen, err := s.chooseShards(until)
	surveys := make(map[int]*survey)
	for _, t := range chosen {
		if until.isEnd() && t.gap != nil {
			return nil, fmt.Errorf("%w\nAll up to that can be restored, with --until %s", t.gap, timeText(t.to.Time))
		}
		found, err := t.survey(ctx, until, out)
		if err != nil {
			return nil, err
		} else if found.claim != nil {
			surveys[found.claim.Shard] = found
		}
	}
	return surveys, err
}

func (s *source) chooseShards(until Target) (chosen []*timeline, err error) {
	covering := filter(s.timelines, func(t *timeline) bool { return t.covers(until) })
	if !slices.ContainsFunc(covering, func(t *timeline) bool { return t.shard != nil }) {
		return filter(covering, func(t *timeline) bool { return t.mayHaveClaim }), nil
	}
	first := covering[0].shard
	if slices.ContainsFunc(covering, func(t *timeline) bool { return t.shard == nil || t.shard.Group != first.Group }) {
		return nil, fmt.Errorf("%s has backups of different clusters or servers; choose one with --backup and the start that its names share:\n%s", s.name, table(covering))
	}
	if until.hasOffset && slices.ContainsFunc(s.timelines, func(t *timeline) bool { return t.shard != nil && !t.shard.IsOfSameShard(first) }) {
		return nil, fmt.Errorf("%s has several shards, and each has its own offsets: give a time, with --until", s.name)
	}
	slices.SortStableFunc(covering, func(a, b *timeline) int {
		return cmp.Or(cmp.Compare(a.shard.Shard, b.shard.Shard), b.compareFitness(a, until))
	})
	return slices.CompactFunc(covering, func(a, b *timeline) bool { return a.shard.Shard == b.shard.Shard }), nil
}

// compareFitness prefers the log that reaches furthest, by epoch since the nodes' clocks may differ, and then the latest snapshot.
func (t *timeline) compareFitness(other *timeline, until Target) int {
	bySnapshot := t.from.Time.Compare(other.from.Time)
	if !until.isEnd() {
		return bySnapshot
	}
	epoch, offset := store.Lineage{t.to.Origin}.End()
	otherEpoch, otherOffset := store.Lineage{other.to.Origin}.End()
	return cmp.Or(cmp.Compare(epoch, otherEpoch), cmp.Compare(offset, otherOffset), bySnapshot, t.to.Time.Compare(other.to.Time))
}

func atTime(at time.Time) Target { return Target{time: at} }
