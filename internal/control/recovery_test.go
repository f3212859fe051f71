package control_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"redoubt/internal/control"
)

func (w *world) expectProblem(h *host, text string) {
	w.t.Helper()
	if problems := h.machine.View().Problems; !slices.ContainsFunc(problems, func(p string) bool { return strings.Contains(p, text) }) {
		w.t.Fatalf("%s does not say %q, but %q", h, text, problems)
	}
}

// expectWaiting lets time pass, after which nothing may be served, and a host must say why.
func (w *world) expectWaiting(h *host, why string) {
	w.t.Helper()
	w.run(3 * time.Second)
	if serving := w.servingHost(); serving != nil {
		w.t.Fatalf("%s serves", serving)
	}
	w.expectProblem(h, why)
}

func (w *world) expectAlerts(count int) {
	w.t.Helper()
	if len(w.alerts) != count {
		w.t.Fatalf("there are %d alerts, not %d", len(w.alerts), count)
	}
}

func (w *world) must(h *host, err error) {
	w.t.Helper()
	if err != nil {
		w.t.Fatalf("%s refuses: %v", h, err)
	}
	h.obey()
}

func (w *world) expectRefusal(err error, text string) {
	w.t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		w.t.Fatalf("got %v, not a refusal with %q", err, text)
	}
}

func newEverysecGroup(t *testing.T, priorities layout) *world {
	w := newWorld(t, 1, priorities)
	w.isEverysec = true
	return w.startAll()
}

// leaveOneCopy has the primary of a pair go on alone, and returns it and the replica, which is down.
func (w *world) leaveOneCopy() (primary, stale *host) {
	primary, stale = w.primary(), w.replica()
	stale.kill()
	w.expectNoFailover(time.Second)
	return primary, stale
}

func TestAPowerCutOfAllLosesNothing(t *testing.T) {
	forLayouts(t, func(t *testing.T, priorities layout) {
		w := newGroup(t, 1, priorities)
		for _, h := range w.hosts {
			h.cutPower()
		}
		w.startInAnyOrder()
		w.awaitWrite(w.shard.Epoch+1, 2*time.Second)
		w.expectAlerts(0)
	})
}

func TestAShardWaitsForItsOnlyInSyncCopy(t *testing.T) {
	w := newGroup(t, 1, pairAndWitness)
	primary, stale := w.leaveOneCopy()
	w.expectProblem(primary, "No failover is possible: no replica is in sync")
	w.expectProblem(primary, stale.address+" is silent")
	primary.kill()
	stale.start()
	w.expectWaiting(stale, "The shard waits for "+primary.address+", since no other copy")
	primary.start()
	w.awaitHealth()
}

func TestEverysecPrefersACopyThatHasNotCrashed(t *testing.T) {
	w := newEverysecGroup(t, threeCopies)
	intact := w.replica()
	resume := intact.pause()
	for _, h := range intact.others() {
		h.cutPower()
		h.start()
	}
	w.expectWaiting(intact.others()[0], "The shard waits for "+intact.address+", since")
	resume()
	w.awaitHealth()
	w.expectAlerts(0)
}

func TestEverysecPromotesTheLongestLogOnceAllHaveCrashed(t *testing.T) {
	w := newEverysecGroup(t, threeCopies)
	longest := w.replica()
	longest.kill() // which loses its incarnation, though none of its log
	for _, h := range longest.others() {
		h.cutPower()
		h.log = h.log.upTo(h.synced)
	}
	w.startInAnyOrder()
	w.awaitHealth()
	if w.expectAlerts(1); w.primary() != longest {
		t.Errorf("%s is the primary, though %s had more", w.primary(), longest)
	}
}

func TestEverysecKeepsItsIncarnationsOverACleanShutdown(t *testing.T) {
	w := newEverysecGroup(t, threeCopies)
	for _, h := range w.hosts {
		h.shutDown()
	}
	w.startAll().expectAlerts(0)
}

func TestOnlyForcePromotesAStaleCopy(t *testing.T) {
	w := newGroup(t, 1, pairAndWitness)
	primary, stale := w.leaveOneCopy()
	w.cut(primary, stale)
	stale.start()
	w.run(time.Second)
	w.expectRefusal(w.hosts[2].machine.Force(stale.id()), "a copy that is in sync is in reach")

	clear(w.cuts)
	primary.wipe()
	primary.start()
	w.expectWaiting(stale, "redoubt failover --force")
	w.mayLose = true
	w.must(stale, stale.machine.Force(stale.id()))
	w.awaitHealth()
	w.expectAlerts(1)
}

func TestAPairWhoseOtherMemberIsGoneAdmitsTheThirdCopy(t *testing.T) {
	for _, losesPrimary := range []bool{false, true} {
		w := newGroup(t, 1, threeCopies)
		third := w.replica()
		third.kill()
		w.expectNoFailover(time.Second)
		gone := w.primary()
		if !losesPrimary {
			gone = slices.DeleteFunc(gone.others(), func(h *host) bool { return h == third })[0]
		}
		gone.wipe()
		third.start()
		w.run(100 * ms)
		w.awaitWrite(w.shard.Epoch, 2*time.Second)
		if len(w.shard.InSync) < 2 || !w.shard.IsInSync(third.duty.Self) {
			t.Errorf("the in-sync set is %v", w.shard.InSync)
		}
	}
}

func TestALastCopyOfThreeServesOnlyOnceAnotherIsDeclaredDead(t *testing.T) {
	w := newGroup(t, 1, layout{100, 100, 100, witness, witness})
	primary := w.primary()
	gone := slices.DeleteFunc(primary.others(), func(h *host) bool { return h.priority == witness })
	w.expectRefusal(primary.machine.Remove(gone[0].id(), true), "is alive")
	for _, h := range gone {
		h.kill()
	}
	w.expectWaiting(primary, "The shard waits for a second copy")
	w.expectRefusal(primary.machine.Remove(gone[0].id(), false), "declare it dead")
	w.must(primary, primary.machine.Remove(gone[0].id(), true))
	w.awaitWrite(w.shard.Epoch, time.Second)
}

func TestAShardWaitsRatherThanServeFromPriorityZero(t *testing.T) {
	w := newWorld(t, 1, layout{100, 0, witness})
	w.startInAnyOrder()
	w.awaitWrite(1, 2*time.Second)
	w.expectProblem(w.hosts[0], "No failover is possible")
	w.hosts[0].kill()
	w.expectWaiting(w.hosts[1], "replica-priority above 0")
	w.hosts[0].start()
	w.awaitWrite(w.shard.Epoch+1, 2*time.Second)
}

func TestRefoundGoesOnFromASurvivor(t *testing.T) {
	w := newGroup(t, 1, threeCopies)
	survivor := w.replica()
	w.run(time.Second)
	w.expectRefusal(survivor.machine.Refound(), "a majority of the voters may be in reach")
	for _, h := range survivor.others() {
		h.kill()
	}
	w.expectWaiting(survivor, "redoubt refound")
	before := w.acknowledged
	w.mayLose = true
	w.must(survivor, survivor.machine.Refound())
	w.awaitWrite(w.shard.Epoch+1, time.Second)

	returning := survivor.others()[0]
	returning.start()
	w.expectNoFailover(2 * time.Second)
	w.expectProblem(returning, "belongs to another group")
	for _, h := range survivor.others() {
		h.wipe()
	}
	if w.startAll(); !w.acknowledged.startsWith(before) {
		t.Error("writes that the survivor had are lost")
	}
}

func TestRefoundIsRefusedDuringAnElection(t *testing.T) {
	w := newGroup(t, 1, threeCopies)
	for _, h := range w.hosts {
		w.loseRaft(h)
	}
	w.run(2 * time.Second)
	w.expectRefusal(w.replica().machine.Refound(), "a majority of the voters may be in reach")
}

func TestAReplacedWitnessTakesTheOldOnesPlace(t *testing.T) {
	for _, address := range []string{"c:1", "elsewhere:1"} {
		w := newGroup(t, 1, pairAndWitness)
		replaced := w.hosts[2]
		replaced.wipe()
		replaced.address = address
		w.run(time.Second)
		w.startAll()
		w.primary().kill()
		w.awaitWrite(w.shard.Epoch+1, time.Second)
	}
}

func TestARemovedNodeStaysOutUntilItIsReadmitted(t *testing.T) {
	forSeeds(t, 6, func(t *testing.T, seed uint64) {
		w := newGroup(t, seed, threeCopies)
		removed := w.replica()
		w.must(w.primary(), w.primary().machine.Remove(removed.id(), false))
		w.expectNoFailover(3 * time.Second)
		w.expectProblem(removed, "has been removed from the group")
		w.must(w.primary(), w.primary().machine.Readmit(control.Node{ID: removed.id()}))
		w.awaitHealth()
	})
}
