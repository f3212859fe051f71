package bench

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"
)

var (
	peakMiB      = metric{unit: "peak resident MiB", lowerIsBetter: true}
	worstReplyMs = metric{unit: "worst reply, ms", lowerIsBetter: true}
	saveMs       = metric{unit: "time to save, ms", lowerIsBetter: true}
)

const (
	// Reading a process's memory map holds up its changes to the map, so
	// sampling more often would add to the reply times.
	sampleInterval = 25 * time.Millisecond

	saveTimeout = 10 * time.Minute
)

func snapshotTrials(scale scale) []trial {
	keys := scale.of(2 * stringKeys)
	writes := load{command: setRandomKey, numbers: keys, clients: manyClients, depth: pipelineDepth, requests: scale.of(1_000_000)}
	return []trial{{
		name:       fmt.Sprintf("BGSAVE of %d keys under pipelined SET", keys),
		directives: noLog,
		metrics:    []metric{peakMiB, worstReplyMs, saveMs},
		measure: func(ctx context.Context, s *server) (readings, error) {
			if err := s.fill(ctx, keys, setKey); err != nil {
				return nil, err
			}
			return saveUnder(ctx, s, writes)
		},
	}}
}

// saveUnder repeats the writes for as long as a background save takes. They
// only replace keys, so any growth in memory is the save's doing.
func saveUnder(ctx context.Context, s *server, writes load) (readings, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, saveTimeout, fmt.Errorf("BGSAVE took more than %v", saveTimeout))
	defer cancel()

	found := readings{}
	saved := make(chan error, 1)
	go func() {
		saved <- onCore(s.host.loadCore, func() error { return watchSave(ctx, s, writes.clients, found) })
	}()

	worstMs := 0.0
	for len(saved) == 0 {
		result, err := writes.run(ctx, s)
		if err != nil {
			cancel()
			<-saved
			return nil, err
		}
		worstMs = max(worstMs, result.worstReplyMs)
	}
	err := <-saved
	found[worstReplyMs] = worstMs
	return found, err
}

// watchSave starts a save once the writers have connected, and records its
// duration and peak memory in found.
func watchSave(ctx context.Context, s *server, writers int, found readings) error {
	err := poll(ctx, time.Millisecond, func() (bool, error) {
		text, err := s.infoField(ctx, "Clients", "connected_clients")
		if err != nil {
			return false, err
		}
		clients, err := strconv.Atoi(text)
		return clients > writers, err
	})
	if err != nil {
		return err
	}

	started := time.Now()
	if err := s.client.BgSave(ctx).Err(); err != nil {
		return fmt.Errorf("BGSAVE: %w", err)
	}
	err = poll(ctx, sampleInterval, func() (bool, error) {
		resident, memoryErr := s.total(residentBytes)
		found[peakMiB] = max(found[peakMiB], resident/(1<<20))
		saving, err := s.infoField(ctx, "Persistence", "rdb_bgsave_in_progress")
		return saving == "0", errors.Join(memoryErr, err)
	})
	if err != nil {
		return err
	}
	found[saveMs] = time.Since(started).Seconds() * 1000

	status, err := s.infoField(ctx, "Persistence", "rdb_last_bgsave_status")
	if err == nil && status != "ok" {
		return errors.New("BGSAVE failed")
	}
	return err
}
