package bench

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/redis/go-redis/v9"

	"redoubt/internal/hashslot"
)

const (
	reshardSuite = "reshard"
	moveTimeout  = 30 * time.Minute
)

var (
	moveMs        = metric{unit: "time to move, ms", lowerIsBetter: true}
	longestWaitMs = metric{unit: "longest wait of a writer, ms", lowerIsBetter: true}
)

// reshardTrials move a third of two shards' keys to an empty third. Redoubt has one way to do so, and the peers have two.
func reshardTrials(scale scale) []trial {
	keys := scale.of(3 * stringKeys)
	against := func(way string, peersMove func(*cluster, context.Context) error) trial {
		return trial{
			name:       fmt.Sprintf("A third of %d keys to a new shard, peers by %s", keys, way),
			directives: noLog, metrics: []metric{moveMs, longestWaitMs}, comparesEachPeer: true,
			measure: func(ctx context.Context, single *server) (found readings, err error) {
				single.kill() // it has told us which product this is
				ctx, cancel := context.WithTimeoutCause(ctx, moveTimeout, fmt.Errorf("the trial took more than %v", moveTimeout))
				defer cancel()
				c := &cluster{trio: trio{model: single}, slotsGiven: slotsPerSource / groupSize}
				defer func() { err = errors.Join(err, c.stop()) }()
				form, move := c.formByMeeting, peersMove
				if single.product() == "Redoubt" {
					form, move = c.formFromPeers, (*cluster).rebalance
				}
				if err := form(ctx); err != nil {
					return nil, err
				}
				return c.measure(ctx, keys, move)
			},
		}
	}
	return []trial{against("--cluster reshard", (*cluster).reshard), against("atomic migration", (*cluster).migrateAtomically)}
}

func (c *cluster) measure(ctx context.Context, keys int, move func(*cluster, context.Context) error) (readings, error) {
	client := redis.NewClusterClient(&redis.ClusterOptions{
		Addrs: []string{c.target().address()}, Protocol: 2, DisableIdentity: true, ReadTimeout: replyTimeout,
		MaxRedirects: 1 << 16, MinRetryBackoff: -1, MaxRetryBackoff: -1, // so that any wait is the servers'
	})
	defer client.Close() //nolint:errcheck // every request has had its reply
	if err := fill(ctx, client, keys, setKey); err != nil {
		return nil, err
	}
	for _, s := range c.servers {
		if err := s.awaitInfo(ctx, "Persistence", "aof_rewrite_in_progress", "0"); err != nil {
			return nil, err
		}
	}
	var movingKeys []int
	for i := range keys {
		if c.moving.Has(hashslot.Of([]byte(numbered("key", i)))) {
			movingKeys = append(movingKeys, i)
		}
	}
	if len(movingKeys) == 0 {
		return nil, errors.New("no key would move; choose a larger --scale")
	}

	var took time.Duration
	longest, err := overwriteDuring(ctx, client, movingKeys, func(ctx context.Context) error {
		started := time.Now()
		err := move(c, ctx)
		if err == nil {
			err = c.awaitMoved(ctx, keys, len(movingKeys))
		}
		took = time.Since(started)
		return err
	})
	return readings{moveMs: took.Seconds() * 1000, longestWaitMs: longest.Seconds() * 1000}, err
}

// overwriteDuring returns the longest that one write took, with its redirections. It adds no key, so the keys can be counted meanwhile.
func overwriteDuring(ctx context.Context, client *redis.ClusterClient, keys []int, work func(context.Context) error) (longest time.Duration, err error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	worked := make(chan error, 1)
	go func() { worked <- work(ctx) }()
	for random := rand.New(rand.NewPCG(1, 0)); ; {
		command, sent := setKey(keys[random.IntN(len(keys))]), time.Now()
		if err := client.Do(ctx, command...).Err(); err != nil {
			cancel()
			<-worked
			return 0, fmt.Errorf("writing during the move: %w", err)
		}
		if longest = max(longest, time.Since(sent)); len(worked) > 0 {
			return longest, <-worked
		}
	}
}

// awaitMoved returns once each key is counted once, those that move by the target, and every node sends clients there.
func (c *cluster) awaitMoved(ctx context.Context, keys, moved int) error {
	var total, atTarget int64
	err := poll(ctx, 5*time.Millisecond, func() (done bool, err error) {
		total = 0
		for _, s := range c.servers { // the target is the last
			if atTarget, err = s.client.DBSize(ctx).Result(); err != nil {
				return false, err
			}
			total += atTarget
		}
		if total != int64(keys) || atTarget != int64(moved) {
			return false, nil
		}
		return c.agreesThatTargetOwns(ctx, c.moving)
	})
	if err != nil {
		return fmt.Errorf("with %d keys of %d in the cluster, and %d of %d moved: %w", total, keys, atTarget, moved, err)
	}
	return nil
}
