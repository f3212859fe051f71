package admin

import (
	"fmt"
	"strings"

	cmd "redoubt/internal/command"
	"redoubt/internal/command/objectcmd"
	"redoubt/internal/memory"
)

func (a *Admin) memoryFamilies() []cmd.Family {
	memory.StartupBytes() // before any data is loaded
	const fromEachShard = "nondeterministic_output request_policy:all_shards response_policy:special"
	countsUses := func() bool { return strings.HasSuffix(a.Settings.Current().EvictionPolicy, "-lfu") }
	return []cmd.Family{
		{Group: "generic", Commands: []cmd.Spec{objectcmd.Object(countsUses)}},
		{Group: "server", Commands: []cmd.Spec{{Name: "memory", Arity: -2, Summary: "Report on memory.", Subcommands: []cmd.Spec{
			objectcmd.MemoryUsage,
			{Name: "stats", Arity: 2, Flags: cmd.AllKeys, Tips: fromEachShard, Run: a.memoryStats,
				Summary: "Return the memory in use, by purpose."},
			{Name: "doctor", Arity: 2, Flags: cmd.AllKeys, Tips: fromEachShard, Run: a.memoryDoctor,
				Summary: "Say in words what is amiss with memory, if anything."},
			{Name: "malloc-stats", Arity: 2, Flags: cmd.AllKeys, Tips: fromEachShard, Run: a.allocatorStats,
				Summary: "Report on the slabs and the Go heap."},
			{Name: "purge", Arity: 2, Tips: "request_policy:all_shards response_policy:all_succeeded", Run: purgeMemory,
				Summary: "Give free memory back to the system now. Other clients go on."},
		}}}},
	}
}

func (a *Admin) memoryStats(c *cmd.Context) error {
	f, slabs, resident := a.footprint(), a.slabs(), memory.ResidentBytes()
	used, peak := f.total(), a.history.notePeak(f.total())
	start, fields := c.Reply.Mark(), 0
	field := func(name string) {
		fields++
		c.Reply.BulkString(name)
	}
	count := func(name string, n int64) {
		field(name)
		c.Reply.Int64(n)
	}
	share := func(name string, x float64) {
		field(name)
		c.Reply.Float(x)
	}
	count("peak.allocated", peak)
	count("total.allocated", used)
	count("startup.allocated", f.startup)
	count("clients.normal", f.clients)
	for db := range a.Data.Space.Databases() {
		if census := a.Data.Space.Census(db); census.Keys > 0 {
			field(fmt.Sprint("db.", db))
			c.Reply.Map(2)
			c.Reply.BulkString("overhead.hashtable.main")
			c.Reply.Int64(census.IndexBytes)
			c.Reply.BulkString("overhead.hashtable.expires")
			c.Reply.Int(0) // a time of expiry is in its key's entry
		}
	}
	count("overhead.total", used-f.data)
	count("keys.count", f.keys)
	count("keys.bytes-per-key", (used-f.startup)*min(f.keys, 1)/max(f.keys, 1))
	count("dataset.bytes", f.data)
	share("dataset.percentage", 100*ratio(f.data, used-f.startup))
	share("peak.percentage", 100*ratio(used, peak))
	count("allocator.allocated", slabs.allocated)
	count("allocator.active", slabs.active)
	count("allocator.resident", slabs.resident)
	share("allocator-fragmentation.ratio", ratio(slabs.active, slabs.allocated))
	count("allocator-fragmentation.bytes", slabs.active-slabs.allocated)
	share("allocator-rss.ratio", ratio(slabs.resident, slabs.active))
	count("allocator-rss.bytes", slabs.resident-slabs.active)
	share("fragmentation", ratio(resident, used))
	count("fragmentation.bytes", resident-used)
	c.Reply.Insert(start, func() { c.Reply.Map(fields) })
	return nil
}

func (a *Admin) allocatorStats(c *cmd.Context) error {
	var r report
	slabs := a.slabs()
	r.begin("Slabs")
	r.add("block_bytes", slabs.allocated)
	r.add("compactable_bytes", slabs.SpareBytes)
	r.add("partly_filled_page_bytes", slabs.StrandedBytes)
	r.add("free_page_bytes", slabs.resident-slabs.active)
	objectBytes, residentBytes := memory.Heap()
	r.begin("Go heap")
	r.add("data_bytes", a.Data.Space.HeapBytes())
	r.add("object_bytes", objectBytes)
	r.add("hole_bytes", memory.HoleBytes())
	r.add("resident_bytes", residentBytes)
	c.Reply.Verbatim(r.text)
	return nil
}

func purgeMemory(c *cmd.Context) error {
	if c.InScript { // which cannot wait
		memory.Release()
		c.Reply.OK()
		return nil
	}
	c.Caller.Await(func() (string, error) {
		memory.Release()
		return "OK", nil
	})
	return nil
}
