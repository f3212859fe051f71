package test

import (
	"fmt"
	"strings"
	"syscall"
	"testing"

	"redoubt/test/harness"
)

// drainRig is three lone copies, which never fail over. The first has keys in one slot, and is being drained slowly.
type drainRig struct {
	*harness.Cluster
	t              *testing.T
	source, target *harness.Member
	move           harness.MoveStatus
}

func startDrain(t *testing.T, flags ...string) *drainRig {
	awaitGroupPlace(t)
	return drainSlowly(t, harness.NewCluster(t, 3, 0, flags...))
}

func drainSlowly(t *testing.T, c *harness.Cluster) *drainRig {
	c.SetMoveRate("2kb")
	r := &drainRig{t: t, Cluster: c.Start()}
	source := r.Owner(lowSlot)
	var commands [][]string
	for i := range 200 {
		commands = append(commands, []string{"SET", fmt.Sprint(lowTag, i), strings.Repeat("v", 500)})
	}
	source.Connect().Pipeline(commands)
	r.Order("GROUP", "DRAIN", source.Addr())
	r.awaitArrivals()
	return r
}

func (r *drainRig) awaitArrivals() { r.move, r.source, r.target = r.AwaitArrivals() }

func (r *drainRig) awaitSetback(text string) {
	r.t.Helper()
	harness.Eventually(r.t, "a setback with "+text, func() bool { return strings.Contains(r.source.Status().Plan.Setback, text) })
}

// finish lets the drain complete, and checks that it changes no data.
func (r *drainRig) finish() {
	r.t.Helper()
	r.SetMoveRate("100")
	want := r.source.Dataset()
	r.SetMoveRate("0")
	if r.ExpectSoundData().Expect(r.t, want, "after the drain"); r.Owner(lowSlot) == r.source {
		r.t.Error("the slot has not moved")
	}
}

func TestClusterCompletesAMoveThatWasInterrupted(t *testing.T) {
	r := startDrain(t)
	want := r.source.Dataset()
	terminate := func(member *harness.Member) {
		if member.Signal(syscall.SIGTERM); member.Wait() != 0 {
			t.Errorf("%s has not stopped cleanly", member.Addr())
		}
		member.Launch()
	}
	for i, interrupt := range []func(){
		func() { terminate(r.source) }, func() { terminate(r.target) }, func() { r.source.Crash() },
		func() { r.target.Do("FLUSHALL") },
		func() {
			r.target.Do("SAVE") // with a part of the keys
			r.target.Crash()
		},
	} {
		// The target may have these from the attempt that fails.
		client := r.source.Connect()
		for j := 40 * i; j < 40*i+30; j++ {
			client.Must("DEL", fmt.Sprint(lowTag, j))
			delete(want, fmt.Sprintf("db0 %q", fmt.Sprint(lowTag, j)))
		}
		interrupt()
		r.AwaitEnd(r.move)
		r.awaitArrivals()
	}
	r.source.Do("BGREWRITEAOF")
	r.source.Connect().AwaitPersistence()
	r.source.ExpectDataset(want, "on the source")
	r.finish()
}

func TestClusterLeavesSlotsInPlaceWhenAMoveIsCancelled(t *testing.T) {
	r := startDrain(t)
	want := r.source.Dataset()
	r.Order("GROUP", "CANCEL")
	r.SetMoveRate("0")
	if r.ExpectSoundData().Expect(t, want, "after the cancellation"); r.Owner(lowSlot) != r.source {
		t.Error("the slot has moved")
	}
}

func TestClusterDoesNotBringBackKeysThatWereFlushedDuringAMove(t *testing.T) {
	r := startDrain(t)
	r.source.Connect().Pipeline([][]string{{"FLUSHALL"}, {"SET", lowTag + "later", "v"}})
	r.SetMoveRate("0")
	r.ExpectSoundData().Expect(t, harness.Dataset{`db0 "{b}later"`: `string expiring at -1 "v"`}, "after the drain")
}

func TestClusterWaitsForRoomOnTheTarget(t *testing.T) {
	r := startDrain(t)
	limit := r.target.Connect().InfoInt("used_memory") * 102 / 100
	r.target.Do("CONFIG", "SET", "maxmemory", fmt.Sprint(limit))
	r.awaitSetback("maxmemory")
	r.target.Do("CONFIG", "SET", "maxmemory", "0")
	r.finish()
}

func TestClusterMovesSlotsWithTheLogOff(t *testing.T) {
	r := startDrain(t, "--appendonly", "no", "--client-output-buffer-limit", "replica 1mb 0 0")
	client := r.source.Connect()
	for range 3 {
		client.Must("SET", lowTag+"large", strings.Repeat("v", 1<<19))
	}
	client.Must("DEL", lowTag+"large")
	r.awaitSetback("only memory can hold")
	r.awaitArrivals()
	client.Pipeline([][]string{{"DEL", lowTag + "1"}, {"APPEND", lowTag + "2", "more"}})
	r.finish()
}

func TestClusterTellsClientsThatWaitOnASlotOfItsMove(t *testing.T) {
	r := startDrain(t)
	blocked, watcher, tracker, subscriber := r.source.Connect(), r.source.Connect(), r.source.Connect(), r.source.Connect()
	blocked.Send(harness.Encode("BLPOP", lowTag+"list", "0"))
	watcher.Pipeline([][]string{{"WATCH", lowTag + "1"}, {"MULTI"}, {"PING"}})
	tracker.Pipeline([][]string{{"HELLO", "3"}, {"CLIENT", "TRACKING", "ON"}, {"GET", lowTag + "1"}})
	subscriber.Must("SSUBSCRIBE", lowTag+"channel")
	r.source.Do("FUNCTION", "LOAD", "#!lua name=late\nredis.register_function('size', function(keys) return redis.call('STRLEN', keys[1]) end)")
	r.source.AwaitInfo("blocked_clients", "1")
	r.finish()

	blocked.ExpectNext(fmt.Sprint("-MOVED ", lowSlot, " ", r.target.Addr()))
	if reply := watcher.Do("EXEC"); !reply.Null {
		t.Errorf("EXEC gave %v", reply)
	}
	for client, kind := range map[*harness.Client]string{tracker: "invalidate", subscriber: "sunsubscribe"} {
		if reply := client.Receive(); len(reply.Items) == 0 || reply.Items[0].Text != kind {
			t.Errorf("got %v, want %s", reply, kind)
		}
	}
	r.target.Connect().Expect(":500", "FCALL", "size", "1", lowTag+"1")
}

func TestClusterLetsALongScriptFinishBeforeItsSlotMoves(t *testing.T) {
	r := startDrain(t, "--busy-reply-threshold", "20")
	const script = `redis.call('SET', ARGV[1], 'begun')
		local function now() local t = redis.call('TIME') return t[1] + t[2] / 1e6 end
		local started = now()
		while now() < started + 1.5 do end
		return redis.call('SET', ARGV[1], 'ended')`
	// The move is let loose just as the script begins.
	r.source.Connect().Pipeline([][]string{{"MULTI"}, {"CONFIG", "SET", "cluster-move-rate", "0"}, {"EVAL", script, "0", lowTag + "undeclared"}, {"EXEC"}})
	r.AwaitWhole()
	r.target.Connect().Expect(`"ended"`, "GET", lowTag+"undeclared")
}

func TestClusterDrainsAFullCacheIntoAnother(t *testing.T) {
	awaitGroupPlace(t)
	c := harness.StartCluster(t, 2, 0, "--appendfsync", "no", "--maxmemory-policy", "allkeys-lru")
	source, target := c.Owner(lowSlot), c.Owner(highSlot)
	limit := target.Connect().InfoInt("used_memory") + 4<<20
	for _, member := range c.Members {
		client := member.Connect()
		client.Must("CONFIG", "SET", "maxmemory", fmt.Sprint(limit))
		for i := 0; i%100 != 0 || client.InfoInt("evicted_keys") == 0; i++ {
			client.Do("SETRANGE", fmt.Sprint(i), "20000", "v") // half are the other's
		}
	}
	keys := target.Do("DBSIZE").Int()
	c.Order("GROUP", "DRAIN", source.Addr())
	if status := c.AwaitWhole(); countOwners(status) != 1 || strings.Contains(source.Output(), "maxmemory") {
		t.Errorf("the slots are split as %v, after:\n%s", status.Owners, source.Output())
	}
	if left := target.Do("DBSIZE").Int(); left < keys/2 || left > keys*3/2 {
		t.Errorf("the cache had %d keys, and has %d", keys, left)
	}
}
