package engine

import (
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"redoubt/internal/config"
	"redoubt/internal/keyspace"
	"redoubt/internal/memory"
)

// A batch evicts a little, and more only to make up for what has been written
// since the last one. So writers pay for their room, and a lowered limit is met
// over many turns.
const (
	usualEvictionWork = 128
	maxEvictionWork   = 16 << 10

	tidyTimePerTick = tickInterval / 4
)

// eviction is the engine's state for keeping within maxmemory.
type eviction struct {
	configuring sync.Mutex
	settings    atomic.Pointer[config.Config] // as last applied

	evictors      sync.Pool
	excessBytes   atomic.Int64 // as the last batch left it
	strandedBytes atomic.Int64 // as of the last tick
}

var evictionOrders = map[string]keyspace.Order{
	"random": keyspace.AtRandom, "lru": keyspace.LeastRecent, "lfu": keyspace.LeastFrequent, "ttl": keyspace.SoonestExpiring,
}

func policyOf(settings *config.Config) keyspace.Policy {
	scope, order, _ := strings.Cut(settings.EvictionPolicy, "-")
	return keyspace.Policy{
		LimitBytes: settings.MaxMemoryBytes, Order: evictionOrders[order], OnlyExpiring: scope == "volatile", Samples: settings.EvictionSamples,
		LogFactor: settings.LFULogFactor, DecayMinutes: settings.LFUDecayMinutes,
	}
}

// configureEviction reads the settings anew, since its caller's may be stale.
func (e *Engine) configureEviction() {
	e.eviction.configuring.Lock()
	defer e.eviction.configuring.Unlock()
	settings := e.Settings.Current()
	e.space.SetPolicy(policyOf(settings))
	memory.SetLimit(settings.MaxMemoryBytes)
	e.eviction.settings.Store(settings)
}

// usedBytes leaves out clients' buffers: a slow reader must not cost anyone's keys.
func (e *Engine) usedBytes() int64 { return memory.StartupBytes() + e.space.Bytes() }

// ReservedBytes is the part of a limit that eviction keeps free of data, to pay
// for resident memory that compaction cannot win back, beyond a tenth of the
// limit. It never has a write refused, since the write may fill those very holes.
func (e *Engine) ReservedBytes(limitBytes int64) int64 {
	const minDataBytes = 32 << 20
	processBytes := min(memory.CodeBytes()+10<<20, limitBytes*3/10) // with the runtime and the log's buffers
	roomBytes := processBytes + e.eviction.strandedBytes.Load() + memory.HoleBytes() - limitBytes/10
	return max(0, min(roomBytes, limitBytes/3*2, limitBytes-minDataBytes))
}

func (e *Engine) excessBytes(limitBytes int64) int64 {
	return e.usedBytes() + e.ReservedBytes(limitBytes) - limitBytes
}

// makeRoom comes before every batch, with no lock held. It reports whether
// commands that take more memory must be refused.
func (w *worker) makeRoom(settings *config.Config) (full bool) {
	return w.evictToLimit(settings) == exhausted && w.engine.usedBytes() > settings.MaxMemoryBytes
}

type evictionOutcome int

const (
	settled evictionOutcome = iota // for now
	unfinished
	exhausted // nothing is left to evict
)

func (w *worker) evictToLimit(settings *config.Config) evictionOutcome {
	e, limitBytes := w.engine, settings.MaxMemoryBytes
	if settings != e.eviction.settings.Load() {
		e.configureEviction()
	}
	if limitBytes == 0 || e.excessBytes(limitBytes) <= 0 || e.loading.Load() {
		return settled
	}
	defer memory.NotePressure()
	if settings.EvictionPolicy == "noeviction" || e.standing.Load().importers > 0 {
		return exhausted
	}
	evictor, _ := e.eviction.evictors.Get().(*keyspace.Evictor)
	if evictor == nil {
		evictor = e.space.NewEvictor()
	}
	outcome := w.evict(evictor, limitBytes)
	w.hold(0)
	evictor.Pause()
	e.eviction.evictors.Put(evictor)
	e.eviction.excessBytes.Store(max(e.excessBytes(limitBytes), 0))
	return outcome
}

func (w *worker) evict(evictor *keyspace.Evictor, limitBytes int64) evictionOutcome {
	e := w.engine
	for spent, before := 0, e.eviction.excessBytes.Load(); ; {
		excess := e.excessBytes(limitBytes)
		if excess <= 0 {
			return settled
		}
		if spent >= maxEvictionWork || spent >= usualEvictionWork && excess <= before {
			return unfinished
		}
		if w.hold(evictor.Next()); !e.mayDeleteUnasked() {
			return settled
		}
		work := evictor.Step(&w.Keys, w.LogEviction)
		if work == 0 {
			return exhausted
		}
		w.logEffects()
		spent += work
	}
}

// tidyMemory is the housekeeper's, and may use e.sweeper.
func (e *Engine) tidyMemory(now time.Time) {
	w, deadline := e.sweeper, time.Now().Add(tidyTimePerTick)
	w.Keys.NowMs = now.UnixMilli()
	for more := true; more && time.Now().Before(deadline); runtime.Gosched() {
		more = e.compact()
		more = w.evictToLimit(e.Settings.Current()) == unfinished || more
		w.endTurn()
	}
}

// compact moves some entries together in every stripe, and reports whether there are more.
func (e *Engine) compact() (more bool) {
	var strandedBytes int64
	for stripe := keyspace.Stripes(1); stripe&e.space.AllStripes() != 0; stripe <<= 1 {
		e.space.Lock(stripe)
		more = e.space.Compact(stripe) || more
		strandedBytes += e.space.Slack(stripe).StrandedBytes
		e.space.Unlock(stripe)
	}
	e.eviction.strandedBytes.Store(strandedBytes)
	return more
}
