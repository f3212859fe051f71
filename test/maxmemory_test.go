package test

import (
	"strconv"
	"strings"
	"testing"

	"redoubt/test/harness"
)

const outOfMemory = "-OOM command not allowed when used memory > 'maxmemory'."

// limitToMore leaves room for so many more bytes of data.
func limitToMore(c *harness.Client, bytes int, policy string) (limit int) {
	limit = c.InfoInt("used_memory") - c.InfoInt("mem_not_counted_for_evict") + bytes
	c.Must("CONFIG", "SET", "maxmemory", strconv.Itoa(limit), "maxmemory-policy", policy)
	return limit
}

func TestEachPolicyEvictsOnlyWhatItMay(t *testing.T) {
	t.Parallel()
	const lasting, expiring = 100, 400
	value := strings.Repeat("v", 2000)
	c := harness.Start(t, "--appendonly", "no").Connect()
	for _, policy := range []string{
		"noeviction", "allkeys-lru", "allkeys-lfu", "allkeys-random", "volatile-lru", "volatile-lfu", "volatile-random", "volatile-ttl",
	} {
		c.Must("FLUSHALL")
		c.Must("CONFIG", "RESETSTAT")
		limit := limitToMore(c, 2*lasting*len(value), policy)
		exists := []string{"EXISTS"}
		for i := range lasting {
			exists = append(exists, "lasting"+strconv.Itoa(i))
			c.Must("SET", exists[i+1], value)
		}
		refused := 0
		for i := range expiring {
			if c.Do("SET", strconv.Itoa(i), value, "EX", "1000").String() == outOfMemory {
				refused++
			}
		}
		kept, evicted := c.Must(exists...).Int(), c.InfoInt("evicted_keys")
		used := c.InfoInt("used_memory") - c.InfoInt("mem_not_counted_for_evict")
		evictsAny := strings.HasPrefix(policy, "allkeys")
		if (refused > 0) != (policy == "noeviction") || (kept < lasting) != evictsAny || used > limit+5*len(value) ||
			int(c.Must("DBSIZE").Int())+evicted+refused != lasting+expiring {
			t.Errorf("%s: %d refused, %d evicted, %d lasting keys kept, %d of %d bytes used", policy, refused, evicted, kept, used, limit)
		}
		for i := 0; !evictsAny && c.Do("SET", "more"+strconv.Itoa(i), value).String() != outOfMemory; i++ {
			if i == expiring {
				t.Fatalf("%s never refuses a write", policy)
			}
		}
		c.Must("GET", "lasting0")
		c.Must("DEL", exists[1], exists[2], exists[3], exists[4])
		c.Must("SET", "small", "fits")
	}
}

func TestAnIdleServerMeetsALoweredLimit(t *testing.T) {
	t.Parallel()
	server := harness.Start(t, "--appendonly", "no", "--notify-keyspace-events", "Ee")
	c, listener := server.Connect(), server.Connect()
	const keys = 2000
	set := []string{"MSET"}
	for i := range keys {
		set = append(set, strconv.Itoa(i), "value")
	}
	c.Must(set...)
	listener.Must("SUBSCRIBE", "__keyevent@0__:evicted")
	c.Must("CONFIG", "SET", "maxmemory", "1", "maxmemory-policy", "allkeys-lfu")
	announced := map[string]bool{}
	for range keys {
		announced[listener.Receive().Items[2].Text] = true
	}
	if len(announced) != keys {
		t.Errorf("%d different keys were announced", len(announced))
	}
	c.Expect(outOfMemory, "SET", "key", "value")
}

func TestRedisCLIFindsBigAndHotKeys(t *testing.T) {
	t.Parallel()
	server := harness.Start(t, "--appendonly", "no", "--maxmemory-policy", "allkeys-lfu", "--lfu-log-factor", "0", "--lfu-decay-time", "0")
	c := server.Connect()
	c.Must("MSET", "long", strings.Repeat("v", 5000), "hot", "v")
	c.Must("RPUSH", "many", "a", "b", "c")
	c.Must("RPUSH", "heavy", strings.Repeat("v", 5000))
	for range 50 {
		c.Must("GET", "hot")
	}
	for _, test := range [][]string{
		{"--hotkeys", `counter: 55 keyname: "hot"`},
		{"--bigkeys", `string found '"long"' has 5000 bytes`, `list found '"many"' has 3 items`},
		{"--memkeys", `string found '"long"' has 5`, `list found '"heavy"' has`},
	} {
		output := server.CLI("", test[0])
		for _, want := range test[1:] {
			if !strings.Contains(strings.Join(strings.Fields(output), " "), want) {
				t.Errorf("redis-cli %s: want %q in\n%s", test[0], want, output)
			}
		}
	}
}

func TestMemoryStatsAddUp(t *testing.T) {
	t.Parallel()
	c := harness.Start(t, "--appendonly", "no").Connect()
	c.Must("SETRANGE", "big", "1000000", "x")
	stats, items := map[string]harness.Reply{}, c.Must("MEMORY", "STATS").Items
	for i := 0; i < len(items); i += 2 {
		stats[items[i].Text] = items[i+1]
	}
	data := stats["dataset.bytes"].Int()
	if data < 1000000 || stats["keys.count"].Int() != 1 || len(stats["db.0"].Items) == 0 || stats["total.allocated"].Int() != data+stats["overhead.total"].Int() {
		t.Errorf("MEMORY STATS: %v", items)
	}
}
