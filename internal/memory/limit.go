package memory

import (
	"runtime/debug"
	"sync"
	"sync/atomic"
	"time"

	"redoubt/internal/offheap"
)

// Memory passes between the slabs and the Go heap only through the system. When
// evicted keys were in one and new keys go to the other, neither the collector
// nor a ticker notices in time, so eviction itself asks for a look.
//
// The runtime's own memory limit would do part of that, but it collects without
// end once clients' buffers take the heap past it.

var (
	limitBytes atomic.Int64
	holeBytes  atomic.Int64
	pressure   = make(chan struct{}, 1)
)

// SetLimit says what maxmemory is; zero is none.
func SetLimit(bytes int64) {
	limitBytes.Store(bytes)
}

// NotePressure says that data is at the limit. It may give a few pages back.
func NotePressure() {
	if active, resident := offheap.Usage(); resident-active > max(limitBytes.Load()/64, minReleaseBytes) {
		offheap.TrimAll()
	}
	select {
	case pressure <- struct{}{}:
	default:
	}
}

// HoleBytes is the room between objects on the Go heap, beyond what the garbage
// of one collection fills. Those objects cannot be moved, so the room serves
// only others of their size.
func HoleBytes() int64 { return holeBytes.Load() }

func measureHoles() {
	objectBytes, _ := Heap()
	holeBytes.Store(max(objectBytes+metric("/memory/classes/heap/unused:bytes")-max(metric("/gc/heap/goal:bytes"), objectBytes), 0))
}

// StartupBytes is the heap in use at the first call, which comes before any data.
var StartupBytes = sync.OnceValue(func() int64 {
	objectBytes, _ := Heap()
	return objectBytes
})

// Heap is the Go heap's objects, with those not yet collected, and all that the runtime keeps resident.
func Heap() (objectBytes, residentBytes int64) {
	return metric("/memory/classes/heap/objects:bytes"), heapResidentBytes()
}

// Release gives all free memory back to the system now.
func Release() {
	offheap.TrimAll()
	debug.FreeOSMemory()
}

// relieve gives memory back if the process is well above the limit, and says how long to leave it alone.
func relieve() (rest time.Duration) {
	const (
		minMarginBytes = 16 << 20
		minRest        = 2 * time.Millisecond
	)
	limit := limitBytes.Load()
	ceilingBytes := limit + max(limit/6, minMarginBytes)
	before, started := ResidentBytes(), time.Now()
	if limit == 0 || before <= ceilingBytes {
		return minRest
	}
	Release()
	if before-ResidentBytes() < minReleaseBytes {
		return 10 * time.Since(started) // what is resident is in use
	}
	return 2 * time.Since(started)
}
