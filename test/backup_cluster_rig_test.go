package test

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"redoubt/test/harness"
)

// filledCluster remembers what it has been given.
type filledCluster struct {
	*harness.Cluster
	t    *testing.T
	want map[string]string
}

func startFilledCluster(t *testing.T, shards, replicas int, flags ...string) *filledCluster {
	t.Helper()
	c := &filledCluster{harness.StartCluster(t, shards, replicas, flags...), t, make(map[string]string)}
	c.fill("first", 600)
	return c
}

// fill gives so many keys a new value, through any failover.
func (c *filledCluster) fill(label string, count int) {
	c.t.Helper()
	harness.Eventually(c.t, "the writes", func() bool {
		client := redis.NewClusterClient(&redis.ClusterOptions{Addrs: c.Addrs()})
		defer client.Close() //nolint:errcheck // every reply has been read
		writes := client.Pipeline()
		for i := range count {
			key := fmt.Sprint("key:", i)
			c.want[key] = fmt.Sprint(label, i, strings.Repeat(".", 200))
			writes.Set(c.t.Context(), key, c.want[key], 0)
		}
		_, err := writes.Exec(c.t.Context())
		return err == nil
	})
}

// onPrimary repeats a command until a shard's primary has taken it.
func (c *filledCluster) onPrimary(shard int, args ...string) (reply harness.Reply) {
	c.t.Helper()
	harness.Eventually(c.t, harness.Quote(args), func() bool {
		client := c.Primary(shard).Connect()
		defer client.Close()
		var err error
		reply, err = client.Try(args...)
		return err == nil && !reply.IsError()
	})
	return reply
}

// awaitArchives returns once the backups of all shards reach beyond now.
func (c *filledCluster) awaitArchives() {
	c.t.Helper()
	now := time.Now().Unix()
	for shard, status := range c.Primary(0).Status().Shards {
		if !status.InUse {
			continue
		}
		harness.Eventually(c.t, "a shard's backup to catch up", func() bool {
			_, rest, _ := strings.Cut(c.onPrimary(shard, "INFO", "persistence").Text, "backup_archived_time:")
			var archived int64
			_, _ = fmt.Sscan(rest, &archived) // it is absent at first
			return archived > now
		})
	}
}

// addShard starts to move slots to a new one, at so many bytes a second.
func (c *filledCluster) addShard(replicas int, rate string) {
	c.t.Helper()
	c.AddSpares(replicas + 1)
	c.setMoveRate(rate)
	c.onPrimary(0, "GROUP", "REBALANCE")
}

func (c *filledCluster) setMoveRate(rate string) {
	c.t.Helper()
	for _, member := range c.Running() {
		member.Do("CONFIG", "SET", "cluster-move-rate", rate)
	}
}

// stringsOn reads a single server, which would have refused a dump that has a key twice.
func stringsOn(server *harness.Server) map[string]string {
	found, keys := make(map[string]string), server.Do("KEYS", "*").Texts()
	for i, value := range server.Do(append([]string{"MGET"}, keys...)...).Texts() {
		found[keys[i]] = value
	}
	return found
}

func expectRestored(t *testing.T, want map[string]string, source string, flags ...string) {
	t.Helper()
	server := restored(t, source, flags...)
	defer server.Kill()
	if got := stringsOn(server); !maps.Equal(got, want) {
		wrong := slices.DeleteFunc(slices.Sorted(maps.Keys(want)), func(key string) bool { return got[key] == want[key] })
		t.Fatalf("a restore with %q has %d keys for %d, and %d are missing or wrong\n%s", flags, len(got), len(want), len(wrong), succeeds(t, "backup", "list", source))
	}
}

// startOnDump starts a single server on a copy of an RDB file.
func startOnDump(t *testing.T, path string) *harness.Server {
	t.Helper()
	server := harness.Subject(t).New(t)
	dump, err := os.ReadFile(path)
	harness.Check(t, err)
	harness.Check(t, os.WriteFile(filepath.Join(server.Dir, "dump.rdb"), dump, 0o600))
	return server.Start()
}
