package admin

import (
	"redoubt/internal/memory"
	"redoubt/internal/offheap"
)

// footprint is the memory in use, by purpose. Taking it needs all locks.
type footprint struct{ startup, data, index, clients int64 }

func (a *Admin) footprint() footprint {
	f := footprint{startup: a.identity.startupBytes, clients: a.Engine.Clients().BufferedBytes}
	for db := range a.Data.Space.Databases() {
		census := a.Data.Space.Census(db)
		f.data += census.DataBytes
		f.index += census.IndexBytes
	}
	return f
}

func (f footprint) total() int64 { return f.startup + f.data + f.index + f.clients }

func (a *Admin) memorySection(r *report) {
	f, resident := a.footprint(), memory.ResidentBytes()
	used, peak := f.total(), a.history.notePeak(f.total())
	slabs, residentSlabs := offheap.Usage()
	r.addSize("used_memory", used)
	r.addSize("used_memory_rss", resident)
	r.addSize("used_memory_peak", peak)
	r.add("used_memory_peak_perc", percent(used, peak))
	r.add("used_memory_overhead", used-f.data)
	r.add("used_memory_startup", f.startup)
	r.add("used_memory_dataset", f.data)
	r.add("used_memory_dataset_perc", percent(f.data, used-f.startup))
	r.add("allocator_active", slabs)
	r.add("allocator_resident", residentSlabs)
	r.addSize("total_system_memory", memory.SystemBytes())
	r.addSize("maxmemory", 0)
	r.add("maxmemory_policy", "noeviction")
	r.add("mem_fragmentation_ratio", ratio(resident, used))
	r.add("mem_fragmentation_bytes", resident-used)
	r.add("mem_clients_normal", f.clients)
	r.add("mem_allocator", "redoubt")
}
