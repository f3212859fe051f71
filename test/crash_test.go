package test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"syscall"
	"testing"
	"time"

	"redoubt/test/harness"
)

// ballastKeys make a snapshot last long enough to be interrupted.
const ballastKeys = 20000

func TestKillLosesNoAcknowledgedWrite(t *testing.T) {
	t.Parallel()
	for name, scenario := range map[string]struct {
		meanwhile string
		flags     []string
	}{
		"plain":                       {meanwhile: "PING"},
		"during BGSAVE":               {meanwhile: "BGSAVE"},
		"during BGREWRITEAOF":         {meanwhile: "BGREWRITEAOF"},
		"during automatic compaction": {"PING", []string{"--auto-aof-rewrite-min-size", "1", "--auto-aof-rewrite-percentage", "1"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			rng := rand.New(rand.NewPCG(*seed, 0))
			server := harness.Start(t, slices.Concat(durable, harness.EventLoops(3), scenario.flags)...)
			c := server.Connect()
			addBallast(c)
			keys := int64(ballastKeys) + 1 // and the hash that the writers share
			for round := range 6 {
				l := startLoad(t, server, fmt.Sprint("round", round))
				for end := time.Now().Add(time.Duration(rng.IntN(20<<(round%4))) * time.Millisecond); ; time.Sleep(time.Millisecond) {
					c.Do(scenario.meanwhile) // refused while the last one runs
					if time.Now().After(end) {
						break
					}
				}
				c = server.Crash().Connect()
				keys += l.expectSurvived(t, c)
				c.Expect(fmt.Sprint(":", keys), "DBSIZE")
			}
		})
	}
}

func TestDefaultsLoseNothing(t *testing.T) {
	t.Parallel()
	harness.RedoubtOnly(t)
	server := harness.Start(t)
	server.Connect().Expect(`["appendfsync" "always"]`, "CONFIG", "GET", "appendfsync")
	l := startLoad(t, server, "default")
	l.expectSurvived(t, server.Crash().Connect())
}

func TestTerminationUnderLoadLosesNothing(t *testing.T) {
	t.Parallel()
	for name, flags := range map[string][]string{
		"always":         durable,
		"everysec":       {"--appendonly", "yes", "--appendfsync", "everysec", "--save", ""},
		"no":             {"--appendonly", "yes", "--appendfsync", "no", "--save", ""},
		"snapshots only": {"--appendonly", "no", "--save", "3600 1"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			server := harness.Start(t, flags...)
			l := startLoad(t, server, name)
			server.Signal(syscall.SIGTERM)
			expectCleanExit(t, server)
			l.expectSurvived(t, server.Start().Connect())
		})
	}
}

func TestSnapshotUnderLoadIsAPointInTime(t *testing.T) {
	t.Parallel()
	harness.Redis(t)
	server := harness.Start(t, slices.Concat(durable, harness.EventLoops(3))...)
	c := server.Connect()
	addBallast(c)
	l := startLoad(t, server, "live")
	c.Must("BGSAVE")
	c.AwaitPersistence()
	server.Kill()

	c = redisWithDumpOf(t, server).Connect()
	keys := int64(ballastKeys) + 1
	for _, w := range l.writers {
		_, itsKeys := w.survivors(t, c)
		keys += itsKeys
	}
	c.Expect(fmt.Sprint(":", keys), "DBSIZE")
}
