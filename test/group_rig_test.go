package test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"redoubt/test/harness"
)

// groupPlaces limits how many groups run at once, since each crowds the others into failing over.
var groupPlaces = make(chan struct{}, 3)

func awaitGroupPlace(t *testing.T) {
	t.Parallel()
	groupPlaces <- struct{}{}
	t.Cleanup(func() { <-groupPlaces })
}

// newTrio prepares a group of three, for a test that runs beside others.
func newTrio(t *testing.T, flags ...string) *harness.Group {
	awaitGroupPlace(t)
	return harness.NewGroup(t, 3, flags...)
}

// groupLoad writes keys that are all different, and reads back the latest that was acknowledged to anyone.
type groupLoad struct {
	t       *testing.T
	ctx     context.Context
	stop    context.CancelFunc
	clients sync.WaitGroup
	serial  atomic.Int64
	// mayReadStale is for stock servers, which lose writes in a crash.
	mayReadStale bool

	mu           sync.Mutex
	acknowledged []string
	reads        int
}

const loadPatience = time.Second

// startGroupLoad has go-redis find the primary through the Sentinel API.
func startGroupLoad(t *testing.T, g *harness.Group) *groupLoad {
	l := &groupLoad{t: t}
	l.ctx, l.stop = context.WithCancel(t.Context())
	t.Cleanup(l.clients.Wait)
	l.addFailoverClient(g.SentinelAddrs()...)
	l.awaitProgress()
	return l
}

func (l *groupLoad) addFailoverClient(sentinels ...string) {
	l.add(redis.NewFailoverClient(&redis.FailoverOptions{
		MasterName: "mymaster", SentinelAddrs: sentinels, MaxRetries: -1, DialTimeout: loadPatience, ReadTimeout: loadPatience,
	}))
}

// addStragglers adds clients that stay on one member, whatever becomes of it.
func (l *groupLoad) addStragglers(member *harness.Member) {
	l.add(redis.NewClient(&redis.Options{Addr: member.Addr(), MaxRetries: -1, DialTimeout: loadPatience, ReadTimeout: loadPatience}))
}

func (l *groupLoad) add(client *redis.Client) {
	context.AfterFunc(l.ctx, func() { _ = client.Close() })
	for _, step := range []func(*redis.Client){l.write, l.write, l.read, l.read} {
		l.clients.Go(func() {
			for ; l.ctx.Err() == nil; time.Sleep(5 * time.Millisecond) {
				step(client)
			}
		})
	}
}

func (l *groupLoad) write(client *redis.Client) {
	key := fmt.Sprint("load:", l.serial.Add(1))
	if client.Set(l.ctx, key, key, 0).Err() == nil {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.acknowledged = append(l.acknowledged, key)
	}
}

// read uses GETEX, which logs nothing, and which only a primary answers: a replica's reads may be stale.
func (l *groupLoad) read(client *redis.Client) {
	keys, _ := l.progress()
	if len(keys) == 0 {
		return
	}
	key := keys[len(keys)-1]
	switch err := client.Do(l.ctx, "GETEX", key).Err(); {
	case errors.Is(err, redis.Nil) && !l.mayReadStale:
		l.t.Errorf("%v lacks %s, which was acknowledged before it was asked", client, key)
		l.stop()
	case err == nil:
		l.mu.Lock()
		defer l.mu.Unlock()
		l.reads++
	}
}

func (l *groupLoad) progress() (acknowledged []string, reads int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.acknowledged, l.reads
}

func (l *groupLoad) awaitProgress() {
	l.t.Helper()
	const steps = 30
	keysBefore, readsBefore := l.progress()
	harness.Eventually(l.t, "more writes and reads to succeed", func() bool {
		keys, reads := l.progress()
		return l.t.Failed() || len(keys) > len(keysBefore)+steps && reads > readsBefore+steps
	})
}

// finish checks that the group heals, and that every copy has every acknowledged write.
func (l *groupLoad) finish(g *harness.Group) {
	l.t.Helper()
	g.AwaitWhole()
	l.awaitProgress()
	l.stop()
	l.clients.Wait()
	dataset := g.ExpectEqualCopies()
	lost := slices.DeleteFunc(slices.Clone(l.acknowledged), func(key string) bool { return strings.Contains(dataset[fmt.Sprintf("db0 %q", key)], key) })
	if len(lost) > 0 {
		l.t.Errorf("%d of %d acknowledged writes are lost, the first being %s", len(lost), len(l.acknowledged), lost[0])
	}
}

// stallMembers has replicas take no more of the log, while they go on answering their peers.
func stallMembers(members ...*harness.Member) (resume func()) {
	for _, member := range members {
		member.Do("CLIENT", "PAUSE", "600000", "WRITE")
	}
	return sync.OnceFunc(func() {
		for _, member := range members {
			member.Do("CLIENT", "UNPAUSE")
		}
	})
}

// sendUnanswered returns once a write is in the member's log. The client would get its reply.
func sendUnanswered(t testing.TB, member *harness.Member, write ...string) *harness.Client {
	t.Helper()
	c, before := member.Connect(), member.Info("master_repl_offset")
	c.Send(harness.Encode(write...))
	harness.Eventually(t, "the write to be logged", func() bool {
		return member.Info("master_repl_offset") != before || member.Info("role") != "master"
	})
	return c
}

func awaitGroupProblem(t *testing.T, member *harness.Member, text string) {
	t.Helper()
	harness.Eventually(t, "the status to say "+text, func() bool { return strings.Contains(strings.Join(member.Status().Problems, "\n"), text) })
}

func hasGroupEvent(member *harness.Member, kind string) bool {
	return slices.ContainsFunc(member.Status().Events, func(event struct{ Kind, Text string }) bool { return event.Kind == kind })
}
