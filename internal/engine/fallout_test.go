package engine

import (
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"redoubt/internal/vfs/memfs"
	"redoubt/test/harness"
)

func TestNewsOfAWriteWaitsForItsSync(t *testing.T) {
	r := start(t, setup{flags: []string{"--notify-keyspace-events", "El"}})
	blocked, notified, subscriber, writer := r.connect(), r.connect(), r.connect(), r.connect()
	notified.Must("SUBSCRIBE", "__keyevent@0__:rpush")
	subscriber.Must("SUBSCRIBE", "news")
	blocked.Send("BLPOP jobs 0\r\n")
	r.awaitWaiting(1)
	release := stall(r.disk, memfs.OpSync)
	defer release()

	writer.Send("RPUSH jobs job\r\nPUBLISH news queued\r\n")
	r.awaitWaiting(0)
	r.expectSilence(blocked, notified, subscriber, writer)
	release()
	blocked.ExpectNext(`["jobs" "job"]`)
	notified.ExpectNext(`["message" "__keyevent@0__:rpush" "jobs"]`)
	subscriber.ExpectNext(`["message" "news" "queued"]`)
	r.afterPowerCut(1).connect().Expect(":0", "EXISTS", "jobs")
}

func TestTransactionIsWholeOrAbsentAfterAPowerCut(t *testing.T) {
	r := start(t, setup{})
	disks, copying := make(chan *memfs.FS, 1000), atomic.Bool{}
	r.disk.Inject(func(op memfs.Op, _ string) error {
		if op == memfs.OpSync && !copying.Swap(true) {
			disks <- r.disk.Clone()
			copying.Store(false)
		}
		return nil
	})
	c, padding := r.connect(), strings.Repeat("x", 2*memfs.SectorBytes)
	for range 12 {
		c.Pipeline([][]string{{"MULTI"}, {"INCR", "n"}, {"SELECT", "1"}, {"SET", "padding", padding}, {"INCR", "n"}, {"SELECT", "0"}, {"EXEC"}})
	}
	r.stop()
	close(disks)
	seen := map[int64]bool{}
	for disk := range disks {
		after := start(t, setup{disk: disk.AfterPowerCut(uint64(len(disks)))})
		replies := after.connect().Pipeline([][]string{{"GET", "n"}, {"SELECT", "1"}, {"GET", "n"}})
		if seen[replies[0].Int()] = true; replies[0].String() != replies[2].String() {
			t.Fatalf("one database has %v and the other %v", replies[0], replies[2])
		}
		after.stop()
	}
	if len(seen) < 6 {
		t.Errorf("the cuts left only the states %v", seen)
	}
}

func TestClientsThatLeaveLeaveNothingBehind(t *testing.T) {
	r := start(t, setup{})
	var leavers []*harness.Client
	for _, requests := range []string{
		"BLPOP a b a 0", "BLMOVE a b LEFT LEFT 1000", "WATCH a b\r\nMULTI\r\nSET a 1", "SUBSCRIBE a b\r\nPSUBSCRIBE *\r\nSSUBSCRIBE a",
		"MONITOR", "CLIENT TRACKING on BCAST PREFIX a", "BLPOP a 0\r\n" + strings.Repeat("PING\r\n", 50000),
	} {
		c := r.connect()
		c.Send(requests + "\r\n")
		leavers = append(leavers, c)
	}
	harness.Eventually(t, "the clients to settle", func() bool { return r.observers.Load() == 5 && r.monitors.all.Load() != nil && !r.Hub.IsEmpty() })
	for _, c := range leavers {
		c.Close()
	}
	harness.Eventually(t, "the clients to be forgotten", func() bool {
		return r.observers.Load() == 0 && r.monitors.all.Load() == nil && r.Hub.IsEmpty() && r.Tracking() == TrackingCensus{}
	})
	r.Data.WithAllKeys(func() {
		for stripe := range r.watches {
			if len(r.watches[stripe])+len(r.waiters[stripe]) > 0 {
				t.Errorf("stripe %d keeps %v and %v", stripe, r.watches[stripe], r.waiters[stripe])
			}
		}
	})
	c := r.connect()
	c.Must("RPUSH", "a", "kept")
	c.Expect(":1", "LLEN", "a")
}

func TestKeysPastTheTrackingLimitAreInvalidated(t *testing.T) {
	const limit, keys = 10, 200
	r := start(t, setup{flags: []string{"--tracking-table-max-keys", strconv.Itoa(limit)}})
	c := r.connect()
	c.Pipeline([][]string{{"HELLO", "3"}, {"CLIENT", "TRACKING", "on"}})
	for i := range keys {
		c.Send("GET " + strconv.Itoa(i) + "\r\n")
	}
	for replies, invalidated := 0, 0; replies < keys || invalidated < keys-limit; {
		if c.Receive().Type == '>' {
			invalidated++
		} else {
			replies++
		}
	}
	if tracked := r.Tracking().Keys; tracked != limit {
		t.Errorf("%d keys are tracked", tracked)
	}
}
