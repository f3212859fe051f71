package offheap

import (
	"math/rand/v2"
	"testing"
)

func TestCompactKeepsContentsAndFreesEverySparePage(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	var a Arena
	defer a.Release()
	var live []block
	for range 20 {
		for maxBytes := 1 << (2 + random.IntN(11)); len(live) < 10_000; {
			live = append(live, allocate(&a, 1+random.IntN(maxBytes), byte(1+random.IntN(255))))
		}
		random.Shuffle(len(live), func(i, j int) { live[i], live[j] = live[j], live[i] })
		kept := random.IntN(len(live))
		for _, b := range live[kept:] {
			a.Free(b.ref)
		}
		live = live[:kept]
		owners := map[Ref]*block{}
		for i := range live {
			owners[live[i].ref] = &live[i]
		}
		slack := a.Slack()
		for a.Compact(0, 100, func(from, to Ref) {
			owners[to], owners[from].ref = owners[from], to
			delete(owners, from)
		}) {
			continue
		}
		verify(t, &a, live)
		if active, _ := Usage(); active != a.UsedBytes()+slack.StrandedBytes || a.Slack().SpareBytes != 0 {
			t.Fatalf("%+v became %+v, with %d bytes active and %d used", slack, a.Slack(), active, a.UsedBytes())
		}
	}
}
