package config

import (
	"errors"
	"log/slog"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"
)

func set(t *testing.T, live *Live, pairs ...string) (newlyIgnored []string) {
	t.Helper()
	newlyIgnored, err := live.Set(pairs, nil)
	succeed(t, err)
	return newlyIgnored
}

func TestGet(t *testing.T) {
	live := load(t)
	for patterns, want := range map[string]string{
		"Port nothing":     "Port 6379",
		"*-READ-only":      "replica-read-only yes slave-read-only yes",
		"hz h? HZ":         "hz 10",
		"key-load-*":       "",
		"key-load-delay":   "key-load-delay 0",
		"include user":     "",
		"maxmemory-polic?": "maxmemory-policy noeviction",
	} {
		if got := strings.Join(live.Get(strings.Fields(patterns)...), " "); got != want {
			t.Errorf("Get(%s) = %q, want %q", patterns, got, want)
		}
	}
}

func TestSetKeepsNormalTexts(t *testing.T) {
	live := load(t)
	set(t, live, "save", "1 2", "client-output-buffer-limit", "normal 1 2 3")
	set(t, live, "SAVE", "3 4", "client-output-buffer-limit", "REPLICA 1kb 1k 0", "hash-max-ziplist-value", "2KB",
		"latency-tracking-info-percentiles", "50.0 99.90", "maxmemory-policy", "AllKeys-LRU", "loglevel", "nothing")
	expect(t, live, "save", "3 4", "hash-max-listpack-value", "2048", "maxmemory-policy", "allkeys-lru",
		"client-output-buffer-limit", "normal 1 2 3 slave 1024 1000 0 pubsub 33554432 8388608 60",
		"latency-tracking-info-percentiles", "50 99.9")
	if live.Level() <= slog.LevelError {
		t.Errorf("loglevel nothing lets errors through")
	}
}

func TestSetIsAllOrNothing(t *testing.T) {
	failed := func(name, cause string) string {
		return "CONFIG SET failed (possibly related to argument '" + name + "') - " + cause
	}
	live := load(t)
	before := live.Get("*")
	for pairs, want := range map[string]string{
		"port":                                "syntax error",
		"include x":                           "Unknown option or number of arguments for CONFIG SET - 'include'",
		"appendonly x DATABASES 1":            failed("DATABASES", "can't set immutable config"),
		"dir /":                               failed("dir", "can't set protected config"),
		"dbfilename x":                        failed("dbfilename", "can't set protected config"),
		"slave-priority 1 replica-priority 1": failed("replica-priority", "duplicate parameter"),
		"SLAVE-read-only x":                   failed("slave-read-only", "argument must be 'yes' or 'no'"),
		"maxclients 0":                        failed("maxclients", "argument must be between 1 and 4294967295 inclusive"),
		"maxclients 01":                       failed("maxclients", "argument couldn't be parsed into an integer"),
		"save 1":                              failed("save", "Invalid save parameters"),
		"appendfsync x":                       failed("appendfsync", "argument(s) must be one of the following: everysec, always, no"),
		"socket-mark-id 1":                    failed("socket-mark-id", "not supported yet, and unsafe to ignore: it can only be 0"),
		"appendonly no":                       failed("timeout", "refused"),
	} {
		_, err := live.Set(strings.Fields("hz 1 timeout 1 "+pairs), func(*Config) error { return errors.New("refused") })
		if err == nil || err.Error() != want {
			t.Errorf("Set(%s): %v, want %s", pairs, err, want)
		}
		if !slices.Equal(live.Get("*"), before) || live.Current().IdleTimeout != 0 || len(live.Ignored()) > 0 {
			t.Fatalf("Set(%s) left a change", pairs)
		}
	}
}

func TestApplySeesAChangeBeforeItIsPublished(t *testing.T) {
	live := load(t)
	old, calls := live.Current(), 0
	for range 2 {
		_, err := live.Set([]string{"timeout", "5"}, func(next *Config) error {
			if calls++; next.IdleTimeout != 5*time.Second || live.Current() != old {
				t.Errorf("apply saw %v, with %v current", next.IdleTimeout, live.Current().IdleTimeout)
			}
			return nil
		})
		succeed(t, err)
	}
	if calls != 1 || old.IdleTimeout != 0 || live.Current().IdleTimeout != 5*time.Second {
		t.Errorf("%d calls, old %v, new %v", calls, old.IdleTimeout, live.Current().IdleTimeout)
	}
}

func TestSetReportsAnIgnoredDirectiveOnce(t *testing.T) {
	live := load(t, "--hz", "1")
	if got := set(t, live, "hz", "2", "timeout", "1", "list-max-ziplist-size", "1"); !slices.Equal(got, []string{"list-max-listpack-size"}) {
		t.Errorf("newly ignored: %q", got)
	}
}

func TestReadersNeverSeeHalfAChange(t *testing.T) {
	live := load(t, "--maxclients", "1", "--auto-aof-rewrite-percentage", "1")
	var group sync.WaitGroup
	for range 4 {
		group.Go(func() {
			for i := range 100 {
				n := strconv.Itoa(i + 1)
				must(live.Set([]string{"maxclients", n, "auto-aof-rewrite-percentage", n}, nil))
				if c := live.Current(); c.MaxClients != c.AutoRewritePercent {
					t.Errorf("saw %d with %d", c.MaxClients, c.AutoRewritePercent)
				}
			}
		})
	}
	group.Wait()
}
