package engine

import (
	"strconv"
	"strings"
	"testing"

	"redoubt/internal/memory"
	"redoubt/test/harness"
)

func limitOf(dataBytes int64) string { return strconv.FormatInt(memory.StartupBytes()+dataBytes, 10) }

func setMany(c *harness.Client, keys, valueBytes int) {
	commands := make([][]string, keys)
	for i := range commands {
		commands[i] = []string{"SET", strconv.Itoa(i), strings.Repeat("v", valueBytes)}
	}
	c.Pipeline(commands)
}

func TestEvictionsSurviveAPowerCut(t *testing.T) {
	r := start(t, setup{flags: []string{"--maxmemory", limitOf(100_000), "--maxmemory-policy", "allkeys-lru"}})
	c := r.connect()
	setMany(c, 500, 1000)
	keys := c.Must("DBSIZE").Int()
	if keys < 50 || keys > 100 {
		t.Fatalf("%d keys of 1000 bytes are in room for 100", keys)
	}
	r.afterPowerCut(1).connect().Expect(":"+strconv.FormatInt(keys, 10), "DBSIZE")
}

// The housekeeper is stopped, so that only the test evicts.
func TestALoweredLimitIsMetInStepsAndNotWhileWritesArePaused(t *testing.T) {
	const keys = 3 * maxEvictionWork
	r := start(t, setup{flags: []string{"--appendonly", "no", "--maxmemory-policy", "allkeys-random"}})
	setMany(r.connect(), keys, 1)
	r.stop()
	lowered, batch := *r.Settings.Current(), newWorker(r.Engine)
	lowered.MaxMemoryBytes = 1
	evict := func() (evicted int64, full bool) {
		batch.Counts.Evicted = 0
		full = batch.makeRoom(&lowered)
		return batch.Counts.Evicted, full
	}

	resume := r.PauseWrites()
	if evicted, full := evict(); evicted != 0 || full {
		t.Errorf("during a pause: %d evicted, full is %v", evicted, full)
	}
	resume()
	for total, full := int64(0), false; !full; {
		var evicted int64
		evicted, full = evict()
		if total += evicted; evicted > usualEvictionWork || full && total != keys {
			t.Fatalf("a batch evicted %d keys, %d in all; full is %v", evicted, total, full)
		}
	}
}
