package engine

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"redoubt/internal/vfs/memfs"
	"redoubt/test/harness"
)

func (r *rig) files() []string {
	top, topErr := r.disk.List("/")
	data, dataErr := r.disk.List("/redoubt-data")
	harness.Check(r.t, errors.Join(topErr, dataErr))
	return append(top, data...)
}

func TestAFullDiskStopsOnlyWritesAndOnlyWhileItLasts(t *testing.T) {
	r := start(t, setup{})
	c, files, value := r.connect(), r.files(), strings.Repeat("v", 4<<10)
	r.disk.SetFreeBytes(1000)
	var length int64
	reply := c.Do("RPUSH", "list", value)
	for ; !reply.IsError(); reply = c.Do("RPUSH", "list", value) {
		length = reply.Int()
	}
	if !strings.HasPrefix(reply.Text, "MISCONF ") || !strings.Contains(reply.Text, syscall.ENOSPC.Error()) {
		t.Fatalf("refused with %v", reply)
	}
	c.Expect(fmt.Sprint(":", length), "LLEN", "list")
	c.Expect("+PONG", "PING")

	if err := r.Store.Save(); !errors.Is(err, syscall.ENOSPC) {
		t.Fatalf("saving gave %v", err)
	}
	_, err := r.Store.StartCompaction()
	harness.Check(t, err)
	harness.Eventually(t, "the compaction to fail", func() bool { return r.Store.Status().Compaction.LastError != nil })
	harness.Eventually(t, "leftovers to go", func() bool { return slices.Equal(r.files(), files) })

	r.disk.SetFreeBytes(1 << 30)
	harness.Eventually(t, "writes to resume", func() bool { return !c.Do("RPUSH", "list", value).IsError() })
	r.afterPowerCut(0).connect().Expect(fmt.Sprint(":", length+1), "LLEN", "list")
}

// counting is a list that one client fills with 1, 2, 3... while another watches.
type counting struct {
	key              string
	pushed, observed atomic.Int64 // the lengths that they were told
}

func (l *counting) run(ctx context.Context, r *rig, clients *sync.WaitGroup) {
	repeat := func(c *harness.Client, told *atomic.Int64, request func() []string) {
		for ctx.Err() == nil {
			reply, err := c.Try(request()...)
			if err != nil || reply.IsError() {
				r.t.Errorf("%s: reply %v, error %v", l.key, reply, err)
				return
			}
			told.Store(reply.Int())
			time.Sleep(time.Millisecond)
		}
	}
	writer, reader := r.connect(), r.connect()
	clients.Go(func() {
		repeat(writer, &l.pushed, func() []string { return []string{"RPUSH", l.key, fmt.Sprint(l.pushed.Load() + 1)} })
	})
	clients.Go(func() { repeat(reader, &l.observed, func() []string { return []string{"LLEN", l.key} }) })
}

func (r *rig) saveAndCompact() error {
	if err := r.Store.Save(); err != nil {
		return err
	}
	if _, err := r.Store.StartCompaction(); err != nil {
		return err
	}
	return r.Store.Save() // waits for the compaction
}

// eachChange holds up every change to a disk until the loop's body has seen it, and ends with ctx.
func eachChange(ctx context.Context, disk *memfs.FS) iter.Seq[string] {
	changes, seen := make(chan string), make(chan struct{})
	disk.Inject(func(op memfs.Op, path string) error {
		if op != memfs.OpRead {
			select {
			case changes <- fmt.Sprint(op, " ", path):
				<-seen
			case <-ctx.Done():
			}
		}
		return nil
	})
	return func(yield func(string) bool) {
		for more := true; more; seen <- struct{}{} {
			select {
			case change := <-changes:
				more = yield(change)
			case <-ctx.Done():
				return
			}
		}
	}
}

func TestAPowerCutAtEveryOperationLosesNothingThatAClientWasTold(t *testing.T) {
	r, lists := start(t, setup{}), []*counting{{key: "a"}, {key: "b"}, {key: "c"}}
	var work sync.WaitGroup
	defer work.Wait()
	ctx, finish := context.WithCancel(t.Context())
	defer finish()
	changes := eachChange(ctx, r.disk)
	for _, list := range lists {
		list.run(ctx, r, &work)
	}
	work.Go(func() {
		defer finish()
		for round := 0; ctx.Err() == nil && (round < 2 || lists[0].pushed.Load() < 15); round++ {
			if err := r.saveAndCompact(); err != nil {
				t.Error(err)
				return
			}
		}
	})

	var seed uint64
	for change := range changes {
		var told []int64
		for _, list := range lists {
			told = append(told, max(list.pushed.Load(), list.observed.Load()))
		}
		seed++
		disk := r.disk.Clone().AfterPowerCut(seed)
		if !t.Run(fmt.Sprint(seed, " before ", change), func(t *testing.T) {
			c := start(t, setup{disk: disk, portable: true}).connect()
			for i, list := range lists {
				expectCount(t, c.Must("LRANGE", list.key, "0", "-1").Texts(), told[i])
			}
		}) {
			return
		}
	}
	if compactions := r.Store.Status().Compaction.Successes; compactions < 2 {
		t.Fatalf("only %d compactions succeeded", compactions)
	}
	t.Logf("%d cuts", seed)
}

func expectCount(t *testing.T, items []string, atLeast int64) {
	t.Helper()
	if int64(len(items)) < atLeast {
		t.Fatalf("%d items are left of %d", len(items), atLeast)
	}
	for i, item := range items {
		if item != strconv.Itoa(i+1) {
			t.Fatalf("item %d is %s", i+1, item)
		}
	}
}
