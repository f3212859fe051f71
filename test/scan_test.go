package test

import (
	"slices"
	"strconv"
	"strings"
	"testing"

	"redoubt/test/harness"
)

// Whatever is there from the start of an iteration to its end is returned.
func TestScanWhileTheTableGrowsAndShrinks(t *testing.T) {
	t.Parallel()
	const residents, visitors = 1500, 30000
	for _, table := range []struct{ scan, add, remove, element string }{
		{"SCAN", "MSET", "DEL", "NAME v"},
		{"HSCAN c", "HSET c", "HDEL c", "NAME v"},
		{"SSCAN c", "SADD c", "SREM c", "NAME"},
		{"ZSCAN c", "ZADD c", "ZREM c", "1 NAME"},
	} {
		t.Run(strings.Fields(table.scan)[0], func(t *testing.T) {
			t.Parallel()
			c := harness.Start(t, "--appendonly", "no", "--save", "").Connect()
			send := func(command, element, prefix string, count int) {
				inBatches(c, count, command, func(i int) []string {
					return strings.Fields(strings.Replace(element, "NAME", prefix+strconv.Itoa(i), 1))
				})
			}
			grow := func() { send(table.add, table.element, "visitor", visitors) }
			shrink := func() { send(table.remove, "NAME", "visitor", visitors) }
			send(table.add, table.element, "resident", residents)

			// Each change comes when another fifth of the residents has been seen.
			changes := []func(){grow, shrink, grow, shrink}
			seen, changed := map[string]bool{}, 0
			for cursor, steps := "0", 0; steps == 0 || cursor != "0"; steps++ {
				if steps > residents+visitors {
					t.Fatal("the iteration does not end")
				}
				reply := c.Must(slices.Concat(strings.Fields(table.scan), []string{cursor, "COUNT", "50", "MATCH", "resident*"})...)
				cursor = reply.Items[0].Text
				for _, name := range reply.Items[1].Texts() {
					if strings.HasPrefix(name, "resident") {
						seen[name] = true
					}
				}
				if cursor != "0" && changed < len(changes) && len(seen) > (changed+1)*residents/5 {
					changes[changed]()
					changed++
				}
			}
			if len(seen) != residents || changed != len(changes) {
				t.Errorf("saw %d of %d residents, across %d of %d changes", len(seen), residents, changed, len(changes))
			}
		})
	}
}
