package dict

import (
	"math"
	"math/rand/v2"
	"testing"
)

func TestScanOfAStillDictMeetsEachEntryOnce(t *testing.T) {
	for _, entries := range []int{0, 1, 100, 3000} {
		for _, count := range []int{1, 10, 700, math.MaxInt} {
			d, seen, visits := filled(entries), map[string]bool{}, 0
			for cursor := uint64(0); ; {
				before := visits
				cursor = d.Scan(cursor, count, func(key, _ []byte) { seen[string(key)] = true; visits++ })
				if step := visits - before; (step-20)/3 > count || cursor != 0 && step < count || cursor >= 1<<53 {
					t.Fatalf("count %d gave %d entries and cursor %d", count, step, cursor)
				}
				if cursor == 0 {
					break
				}
			}
			if len(seen) != entries || visits != entries {
				t.Errorf("count %d: %d visits to %d of %d entries", count, visits, len(seen), entries)
			}
		}
	}
}

func TestScanMeetsLastingEntriesWhileTheDictGrowsAndShrinks(t *testing.T) {
	const lasting = 300
	for seed := range uint64(10) {
		random := rand.New(rand.NewPCG(seed, 0))
		d, seen := filled(lasting), map[string]bool{}
		for cursor := uint64(0); ; {
			size := lasting + random.IntN(2)*random.IntN(4000)
			for d.Len() < size {
				d.Set(numbered(d.Len()), nil)
			}
			for d.Len() > size {
				d.Delete(numbered(d.Len() - 1))
			}
			if cursor = d.Scan(cursor, 1+random.IntN(60), func(key, _ []byte) { seen[string(key)] = true }); cursor == 0 {
				break
			}
		}
		for i := range lasting {
			if !seen[string(numbered(i))] {
				t.Fatalf("seed %d: missed %s", seed, numbered(i))
			}
		}
	}
}

// Deleting in the order of a scan leaves the survivors in one corner of the hash range.
func TestRandomIsUniformAndQuickAfterMassDeletes(t *testing.T) {
	const entries, survivors, drawsEach = 50_000, 500, 200
	d := filled(entries)
	var doomed []string
	for key := range d.All() {
		doomed = append(doomed, string(key))
	}
	for _, key := range doomed[survivors:] {
		d.Delete([]byte(key))
	}
	if tries := len(d.segments) * d.widest / d.Len(); tries > 20 {
		t.Errorf("a draw takes %d tries", tries)
	}
	drawn := map[string]float64{}
	for range survivors * drawsEach {
		key, _ := d.Random()
		drawn[string(key)]++
	}
	chiSquare := 0.0
	for _, key := range doomed[:survivors] {
		excess := drawn[key] - drawsEach
		chiSquare += excess * excess / drawsEach
	}
	if limit := survivors + 8*math.Sqrt(2*survivors); chiSquare > limit {
		t.Errorf("chi-square is %.0f, above %.0f", chiSquare, limit)
	}
}
