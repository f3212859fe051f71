package diagnosis

import (
	"math"
	"math/bits"
	"sync/atomic"
	"time"
)

// Each doubling of time has eight buckets, so a reading is at most an eighth too high.
const (
	stepBits = 3
	longest  = 1<<40 - 1 // nanoseconds: 18 minutes
	buckets  = (40 - stepBits + 1) << stepBits
)

// Histogram counts durations. The zero value is empty.
type Histogram struct{ counts [buckets]atomic.Int64 }

func bucketOf(took time.Duration) int {
	ns := uint64(min(max(took, 0), longest))
	shift := max(bits.Len64(ns)-stepBits-1, 0)
	return shift<<stepBits + int(ns>>shift)
}

func upperBound(bucket int) time.Duration {
	shift := max(bucket>>stepBits-1, 0)
	return time.Duration(bucket-shift<<stepBits+1)<<shift - 1
}

// Add counts several equal durations.
func (h *Histogram) Add(took time.Duration, count int64) { h.counts[bucketOf(took)].Add(count) }

// Merge adds another histogram's counts.
func (h *Histogram) Merge(other *Histogram) {
	for i := range h.counts {
		h.counts[i].Add(other.counts[i].Load())
	}
}

// CountUpTo counts the durations that are known to be no longer than limit.
func (h *Histogram) CountUpTo(limit time.Duration) (count int64) {
	for i := 0; i < buckets && upperBound(i) <= limit; i++ {
		count += h.counts[i].Load()
	}
	return count
}

// Count counts all durations.
func (h *Histogram) Count() int64 { return h.CountUpTo(longest) }

// Percentile returns a duration that this percentage of all do not exceed.
func (h *Histogram) Percentile(percent float64) time.Duration {
	left := max(int64(math.Ceil(float64(h.Count())*percent/100)), 1)
	for i := range h.counts {
		if left -= h.counts[i].Load(); left <= 0 {
			return upperBound(i)
		}
	}
	return 0
}
