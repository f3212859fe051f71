package tool

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"redoubt/internal/backup"
)

// clusterTaking is a backup of every shard of a cluster.
type clusterTaking struct {
	*backup.RemoteCluster
	options     backup.Options // but for Source and Server
	host        string
	destination string
	out         Output
}

func (c clusterTaking) serverOf(shard int) string { return backup.ShardID(shard, c.host, c.Group) }

func (c clusterTaking) roster() *backup.Roster {
	return &backup.Roster{Options: c.options, Interval: time.Second, Duties: func(ctx context.Context) map[string]backup.Source {
		duties := make(map[string]backup.Source)
		for shard, source := range c.Shards(ctx) {
			duties[c.serverOf(shard)] = source
		}
		return duties
	}}
}

// once takes all the shards at the same time. A slot or a key that has moved after its
// target's snapshot and before its source's is in neither, so that target is taken again.
func (c clusterTaking) once(ctx context.Context) error {
	const rounds = 5
	c.options.Run = backup.NewRun()
	archivers, roundOf, due := make(map[int]*backup.Archiver), make(map[int]int), c.Shards(ctx)
	for round := 1; ; round++ {
		for shard, source := range due {
			options := c.options
			options.Source, options.Server = source, c.serverOf(shard)
			archivers[shard], roundOf[shard] = backup.New(options), round
		}
		if err := c.takeEach(ctx, archivers, slices.Sorted(maps.Keys(due))); err != nil {
			return err
		}
		p, err := c.verify(ctx)
		if err != nil {
			return err
		}
		for _, t := range p.open {
			if roundOf[t.to] <= roundOf[t.claim.Shard] { // within a round, the times do not prove the order
				p.lack(t.to, t.slots)
			}
		}
		if len(p.lacking) == 0 {
			p.describe(c.out)
			break
		} else if round == rounds {
			return fmt.Errorf("slots have kept changing hands, so %w; try again, or use --follow", p.whatLacks())
		}
		due = c.Shards(ctx)
		maps.DeleteFunc(due, func(shard int, _ backup.Source) bool { return p.lacking[shard].IsEmpty() })
	}
	c.out.printf("Backed up the cluster to %s. To restore just this backup, give restore: --backup %s\n", c.options.Bucket, c.options.Run)
	var err error
	for _, a := range archivers {
		err = errors.Join(err, a.Prune(ctx))
	}
	return err
}

func (c clusterTaking) takeEach(ctx context.Context, archivers map[int]*backup.Archiver, shards []int) error {
	defer c.out.showProgress("Copying the snapshots", 0, func() (bytes int64) {
		for _, shard := range shards {
			bytes += archivers[shard].Status().SnapshotBytes
		}
		return bytes
	})()
	var taking sync.WaitGroup
	failures := make([]error, len(shards))
	for i, shard := range shards {
		taking.Go(func() {
			if _, _, err := archivers[shard].Once(ctx); err != nil {
				failures[i] = fmt.Errorf("shard %d is not backed up: %w", shard, err)
			}
		})
	}
	taking.Wait()
	return errors.Join(failures...)
}

// verify plans a restore of what has been taken.
func (c clusterTaking) verify(ctx context.Context) (*plan, error) {
	s, err := openNamed(ctx, c.destination, c.options.Run, c.out)
	if err != nil {
		return nil, err
	}
	defer s.close()
	p, err := s.planCluster(ctx, Target{}, c.out)
	if p == nil && err == nil {
		err = errors.New("no shard has slots yet")
	}
	return p, err
}

// checkIsNoShard is for a server that would not say whether it is of a cluster.
func checkIsNoShard(ctx context.Context, destination, name string, refusal error, out Output) error {
	s, err := openNamed(ctx, destination, name, out)
	if err != nil {
		return err
	}
	defer s.close()
	if s.timelines[0].shard != nil {
		return fmt.Errorf("only one shard of a cluster is backed up, since finding the others takes GROUP STATUS: %w", refusal)
	}
	return nil
}
