package keyspace

import (
	"maps"
	"slices"
	"strconv"
	"testing"

	"redoubt/internal/hashslot"
	"redoubt/internal/types"
)

const crowdedTag = "{crowded}"

// newSlottedRig has keys all over the slots, and enough in one of them to split its segment.
func newSlottedRig(t *testing.T, stripes int) *rig {
	r := rigOn(t, 1, NewWithSlots(stripes))
	for n := range 9000 {
		r.putSmall(n, 0)
		r.put(crowdedTag+strconv.Itoa(n), Value{Kind: types.String, Bytes: r.text(5)})
	}
	return r
}

func (r *rig) modelAmong(slots hashslot.Set) contents {
	kept := maps.Clone(r.model)
	maps.DeleteFunc(kept, func(n name, _ held) bool { return !slots.Has(hashslot.Of([]byte(n.key))) })
	return kept
}

func TestASlotsKeysAreFoundWithoutASearch(t *testing.T) {
	for _, stripes := range []int{1, 16, MaxStripes} {
		r := newSlottedRig(t, stripes)
		for n := range 8000 {
			r.delete(crowdedTag + strconv.Itoa(n))
		}
		r.verify()
		bySlot := map[int][]string{}
		for n := range r.model {
			hashSlot := hashslot.Of([]byte(n.key))
			bySlot[hashSlot] = append(bySlot[hashSlot], n.key)
		}
		for hashSlot := range hashslot.Count {
			var got []string
			for key := range r.KeysInSlot(hashSlot) {
				got = append(got, string(key))
				if hash := r.space.Hash(key); r.space.SlotOf(hash) != hashSlot || r.space.StripeOf(hash) != r.space.StripeOfSlot(hashSlot) {
					t.Fatalf("the hash of %.20q does not tell its slot", key)
				}
			}
			slices.Sort(got)
			if slices.Sort(bySlot[hashSlot]); !slices.Equal(got, bySlot[hashSlot]) || r.CountInSlot(hashSlot) != len(got) {
				t.Fatalf("slot %d lists %d keys and counts %d, of %d", hashSlot, len(got), r.CountInSlot(hashSlot), len(bySlot[hashSlot]))
			}
		}
	}
}

func TestASnapshotOfSlotsIsTheInstantOfItsStart(t *testing.T) {
	r, slots := newSlottedRig(t, 4), hashslot.Range(100, 9000)
	slots.Add(hashslot.Of([]byte(crowdedTag)))
	r.modelAmong(slots).expect(t, readAll(t, r.space.SnapshotOf(&slots, func() {}), func(read int) {
		r.putSmall(r.random.IntN(12000), 0)
		r.delete(keyNumber(r.random.IntN(9000)))
		r.put(crowdedTag+strconv.Itoa(9000+read), Value{Kind: types.String})
	}))
	r.verify()
}

func TestSlotsThatAreNotShownAreSparedAndUnseen(t *testing.T) {
	r, shown := newSlottedRig(t, 1), hashslot.Range(0, 8000)
	for n := range 9000 {
		r.putSmall(n, r.NowMs+10*int64(n%2))
	}
	hidden := r.modelAmong(hashslot.Every().Without(shown))
	r.space.Show(shown)
	r.modelAmong(shown).expect(t, r.scanAll())
	for range 100 {
		if key, _ := r.RandomKey(); !shown.Has(hashslot.Of(key)) {
			t.Fatalf("RandomKey shows %q", key)
		}
	}

	r.NowMs += 5
	for r.Sweep(1, 100) {
		continue
	}
	r.space.SetPolicy(Policy{Order: LeastRecent, Samples: 5})
	evictor := r.space.NewEvictor()
	for evictor.Next(); evictor.Step(&r.View, func(db int, key []byte) { delete(r.model, name{db, string(key)}) }) > 0; {
		continue
	}
	hidden.expect(t, r.model)

	r.space.Show(hashslot.Every())
	for r.NowMs += 100; r.Sweep(1, 100); {
		continue
	}
	if census := r.space.Census(0); census.ExpiringKeys > 0 {
		t.Errorf("%d keys have not expired since they were shown", census.ExpiringKeys)
	}
	r.verify()
}

func (r *rig) scanAll() contents {
	got := contents{}
	r.Scan(0, len(r.model)+1, func(key []byte, _ types.Kind) { got[name{0, string(key)}] = r.model[name{0, string(key)}] })
	if r.Len() != len(got) {
		r.t.Fatalf("Len() = %d, but Scan finds %d", r.Len(), len(got))
	}
	return got
}
