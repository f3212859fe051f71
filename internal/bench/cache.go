package bench

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"

	"github.com/redis/go-redis/v9"
)

var (
	hitRate     = metric{unit: "hits per 100 reads"}
	residentMiB = metric{unit: "resident MiB", lowerIsBetter: true}
)

func cacheTrials(scale scale) (trials []trial) {
	const processBytes = 20 << 20
	for _, bytes := range []int{valueBytes, 1000} {
		// A key takes some 40 bytes besides its value.
		dataBytes := scale.of(60 << 20)
		c := cache{targetBytes: float64(processBytes + dataBytes), value: strings.Repeat("v", bytes), capacity: max(dataBytes/(bytes+40), 100)}
		for _, policy := range []string{"allkeys-lru", "allkeys-lfu"} {
			trials = append(trials, trial{
				name:       fmt.Sprintf("%s in %.0f MiB, Zipf over %d keys of %d bytes", policy, c.targetBytes/(1<<20), c.keys(), bytes),
				directives: slices.Concat(noLog, []string{"--maxmemory-policy", policy}),
				metrics:    []metric{hitRate, residentMiB}, measure: c.measure,
			})
		}
	}
	return trials
}

// cache is a client that reads keys by Zipf's law, and stores those that it misses.
type cache struct {
	targetBytes float64 // resident
	value       string
	capacity    int // about how many keys fit
}

func (c cache) keys() int { return 100 * c.capacity }

// measure first finds the maxmemory at which the server is as large as the
// target, since each server means something else by it. It comes from below,
// because not every server gives memory back.
func (c cache) measure(ctx context.Context, s *server) (readings, error) {
	const skew, maxAdjustments, closeEnough = 1.01, 10, 0.99
	zipf := rand.NewZipf(rand.New(rand.NewPCG(1, 2)), skew, 1, uint64(c.keys()-1))
	var rate, resident float64
	for step, limit := 0, c.targetBytes/2; step < maxAdjustments && resident < closeEnough*c.targetBytes; step++ {
		err := s.client.ConfigSet(ctx, "maxmemory", strconv.Itoa(int(limit))).Err()
		if err == nil {
			err = c.fillUp(ctx, s, zipf)
		}
		if err == nil {
			_, err = c.read(ctx, s, zipf, c.capacity/2) // some servers grow on once they are full
		}
		if err == nil {
			resident, err = s.total(residentBytes)
		}
		if err != nil {
			return nil, err
		}
		limit += 0.8 * (c.targetBytes - resident)
	}
	for _, reads := range []int{2 * c.capacity, c.capacity} { // the first settles the contents
		hits, err := c.read(ctx, s, zipf, reads)
		if err != nil {
			return nil, err
		}
		rate = 100 * float64(hits) / float64(reads)
	}
	resident, err := s.total(residentBytes)
	return readings{hitRate: rate, residentMiB: resident / (1 << 20)}, err
}

// fillUp reads until the server evicts, or has had every chance to.
func (c cache) fillUp(ctx context.Context, s *server, zipf *rand.Zipf) error {
	const maxSteps = 40
	before, err := s.infoField(ctx, "Stats", "evicted_keys")
	for step, evicted := 0, before; err == nil && evicted == before && step < maxSteps; step++ {
		if _, err = c.read(ctx, s, zipf, c.capacity/4); err == nil {
			evicted, err = s.infoField(ctx, "Stats", "evicted_keys")
		}
	}
	return err
}

func (c cache) read(ctx context.Context, s *server, zipf *rand.Zipf, reads int) (hits int, err error) {
	const batchReads = 200
	for ; reads > 0; reads -= batchReads {
		gets, sets := s.client.Pipeline(), s.client.Pipeline()
		for range min(reads, batchReads) {
			gets.Get(ctx, numbered("key", int(zipf.Uint64())))
		}
		replies, _ := gets.Exec(ctx) // each reply has its own error
		for _, reply := range replies {
			switch err := reply.Err(); {
			case err == nil:
				hits++
			case errors.Is(err, redis.Nil):
				sets.Do(ctx, "SET", reply.Args()[1], c.value)
			default:
				return 0, fmt.Errorf("reading the cache: %w", err)
			}
		}
		if _, err := sets.Exec(ctx); err != nil {
			return 0, fmt.Errorf("filling the cache: %w", err)
		}
	}
	return hits, nil
}
