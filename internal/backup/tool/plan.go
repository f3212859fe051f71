package tool

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"redoubt/internal/dataset"
	"redoubt/internal/hashslot"
)

// plan says where each of a cluster's slots is restored from.
//
// The claim with the highest layout says who owns it. The owner's own claim may come
// a moment later, or be beyond its backup's end. It has then served nothing of the
// slot, so that is taken from the shard that had it last, as it was when it did.
type plan struct {
	surveys map[int]*survey // by shard
	newest  *dataset.Claim

	owned   []tenure             // no slot is in two
	open    []transfer           // those of them that MIGRATE was moving
	lacking map[int]hashslot.Set // by the shard whose backup is missing or too old
}

// planCluster returns nil unless the source is of a cluster at the target.
func (s *source) planCluster(ctx context.Context, until Target, out Output) (*plan, error) {
	surveys, err := s.surveyCluster(ctx, until, out)
	if len(surveys) == 0 || err != nil {
		return nil, err
	}
	p := &plan{surveys: surveys, lacking: make(map[int]hashslot.Set)}
	p.newest = slices.MaxFunc(p.inOrder(), func(a, b *survey) int { return cmp.Compare(a.claim.Layout, b.claim.Layout) }).claim
	var left hashslot.Set
	for shard, slots := range p.newest.Owners {
		if surveys[shard] != nil {
			left = left.With(slots)
		} else {
			p.lack(shard, slots)
		}
	}
	for _, t := range p.tenures() {
		t.slots, left = t.slots.Within(left), left.Without(t.slots)
		if err := p.take(ctx, t, out); err != nil {
			return nil, err
		}
	}
	for shard, slots := range p.newest.Owners {
		p.lack(shard, slots.Within(left))
	}
	return p, nil
}

func (p *plan) inOrder() []*survey {
	return slices.SortedFunc(maps.Values(p.surveys), func(a, b *survey) int { return cmp.Compare(a.claim.Shard, b.claim.Shard) })
}

// tenures returns the latest first. A slot that was given up counts only while its heir owns it.
func (p *plan) tenures() (tenures []tenure) {
	for _, s := range p.inOrder() {
		tenures = append(tenures, tenure{s.cut, s.claim.Own()})
		for _, t := range s.former {
			tenures = append(tenures, tenure{t.cut, t.slots.Within(p.newest.Owners[t.to])})
		}
	}
	slices.SortStableFunc(tenures, func(a, b tenure) int { return cmp.Compare(b.claim.Layout, a.claim.Layout) })
	return tenures
}

func (p *plan) lack(shard int, slots hashslot.Set) {
	if !slots.IsEmpty() {
		p.lacking[shard] = p.lacking[shard].With(slots)
	}
}

// take adds a tenure, with the other ends of those of its slots that are open.
func (p *plan) take(ctx context.Context, t tenure, out Output) error {
	if t.slots.IsEmpty() {
		return nil
	}
	openTo := make(map[int]hashslot.Set)
	maps.Copy(openTo, t.claim.Open)
	for shard, s := range p.surveys {
		openTo[shard] = openTo[shard].With(s.claim.Importing())
	}
	for target, open := range openTo {
		if open = open.Within(t.slots); !open.IsEmpty() && target != t.claim.Shard {
			t.slots = t.slots.Without(open)
			if err := p.takeOpen(ctx, tenure{t.cut, open}, target, out); err != nil {
				return err
			}
		}
	}
	if !t.slots.IsEmpty() {
		p.owned = append(p.owned, t)
	}
	return nil
}

// takeOpen never takes the owner at a later time than the target, or a key that has moved in between would be in neither.
func (p *plan) takeOpen(ctx context.Context, t tenure, shard int, out Output) error {
	target := p.surveys[shard]
	if target == nil || t.at.Time.After(target.at.Time) && !t.covers(atTime(target.at.Time)) {
		p.lack(shard, t.slots)
		return nil
	}
	if t.at.Time.After(target.at.Time) {
		earlier, err := t.survey(ctx, atTime(target.at.Time), out)
		if err != nil {
			return err
		}
		var owned hashslot.Set
		if earlier.claim != nil {
			owned = earlier.claim.Own()
		}
		p.lack(shard, t.slots.Without(owned))
		if t = (tenure{earlier.cut, t.slots.Within(owned)}); t.slots.IsEmpty() {
			return nil
		}
	}
	p.owned, p.open = append(p.owned, t), append(p.open, transfer{t, shard})
	return nil
}

// whatLacks returns nil if every slot that had an owner can be restored.
func (p *plan) whatLacks() error {
	var parts []string
	for _, shard := range slices.Sorted(maps.Keys(p.lacking)) {
		parts = append(parts, fmt.Sprintf("slots %v (shard %d)", p.lacking[shard], shard))
	}
	if parts == nil {
		return nil
	}
	return fmt.Errorf("no backup has %s", strings.Join(parts, ", nor "))
}

// describe says what comes from each shard.
func (p *plan) describe(out Output) {
	slots := make(map[*cut]int)
	for _, t := range p.owned {
		slots[t.cut] += t.slots.Len()
	}
	for _, c := range slices.SortedFunc(maps.Keys(slots), func(a, b *cut) int {
		return cmp.Or(cmp.Compare(a.claim.Shard, b.claim.Shard), b.at.Time.Compare(a.at.Time))
	}) {
		out.printf("Shard %d: %d slots as of %s, from %s\n", c.claim.Shard, slots[c], pointText(c.at), c.name)
	}
	if free := hashslot.Every().Without(p.newest.Assigned()); !free.IsEmpty() {
		out.printf("Note: slots %v had no owner.\n", free)
	}
}
