package control_test

import (
	"testing"
	"time"
)

func TestFoundingWaitsForEveryPeer(t *testing.T) {
	w := newWorld(t, 1, threeCopies)
	w.hosts[0].start()
	w.hosts[1].start()
	w.expectWaiting(w.hosts[0], "c:1 has not answered")
	if w.startAll(); w.primary() != w.hosts[0] {
		t.Errorf("%s is the primary, not the first of the peers", w.primary())
	}
}

func TestFoundingKeepsTheDataOfItsOneHolder(t *testing.T) {
	for holder := range threeCopies {
		w := newWorld(t, 1, threeCopies)
		w.hosts[holder].fill()
		w.acknowledged = w.hosts[holder].log
		w.startAll()
	}
}

func TestFoundingRefusesDifferentData(t *testing.T) {
	w := newWorld(t, 1, threeCopies)
	w.hosts[1].fill()
	w.hosts[2].fill()
	w.startInAnyOrder()
	w.expectWaiting(w.hosts[0], "c:1 and b:1 hold different data")
	w.hosts[2].wipe()
	w.acknowledged = w.hosts[1].log
	w.startAll()
}

func TestFoundingRefusesAnotherListOfPeers(t *testing.T) {
	w := newWorld(t, 1, threeCopies)
	w.hosts[0].start()
	w.hosts[1].start()
	w.seedsByName = true
	w.hosts[2].start()
	w.expectWaiting(w.hosts[0], "c:1 has another list of peers")
}

func TestFoundingRefusesWitnessesAlone(t *testing.T) {
	w := newWorld(t, 1, layout{witness, witness, witness})
	w.startInAnyOrder()
	w.expectWaiting(w.hosts[0], "every peer is a sentinel")
}

func TestANodeWithDataOfItsOwnIsNotTakenIn(t *testing.T) {
	w := newGroup(t, 1, threeCopies)
	stranger := w.replica()
	stranger.wipe()
	stranger.fill()
	stranger.start()
	w.expectNoFailover(2 * time.Second)
	w.expectProblem(stranger, "holds data of its own")
}

func TestAnEmptyNodeWaitsForAGroupThatHasNoMajority(t *testing.T) {
	w := newGroup(t, 1, threeCopies)
	w.hosts[1].kill()
	w.hosts[0].wipe()
	w.hosts[0].start()
	w.expectWaiting(w.hosts[0], "waits for the group of c:1 to take it in")
	w.startAll()
}

// The second founding must not strand the founder when the first group gets going after all.
func TestAFounderThatIsWipedAtOnceEndsUpInTheOneGroup(t *testing.T) {
	forSeeds(t, 40, func(t *testing.T, seed uint64) {
		w := newWorld(t, seed, usualLayouts[seed%3].layout)
		founder := w.hosts[0]
		w.startInAnyOrder()
		for founder.saved.Snapshot == nil {
			w.run(ms)
		}
		w.weather = weather{late: 0.7, lateness: 600 * ms}
		w.run(120 * ms)
		w.weather.late = 0.1
		founder.wipe()
		founder.start()
		w.run(time.Second)
		w.weather = weather{}
		w.awaitHealth()
	})
}
