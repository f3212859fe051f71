package test

import (
	"fmt"
	"strings"
	"testing"

	"redoubt/test/harness"
)

// A replica learns of a move from the voters, and of the keys from its primary, in either order.
func TestClusterReplicasShowAMovingKeyWholeOrNotAtAll(t *testing.T) {
	const key, slot, fields = "{b}", 3300, 30_000
	c := harness.StartCluster(t, 2, 1)
	fill := []string{"HSET", key}
	for i := range fields {
		fill = append(fill, fmt.Sprint(i), "value")
	}
	harness.Eventually(t, "the key to be written", func() bool {
		reply, err := c.Owner(slot).Connect().Try(fill...)
		return err == nil && !reply.IsError()
	})
	c.AwaitWhole()
	source, target := c.Primary(0), c.Primary(1)
	hasServed := func(replica *harness.Member) bool {
		reader := replica.Connect()
		defer reader.Close()
		_, _ = reader.Try("READONLY") // or else the read fails too
		for range 50 {
			reply, err := reader.Try("HLEN", key)
			if err != nil || reply.IsError() {
				return false
			} else if reply.Int() != fields {
				t.Fatalf("%s shows %d fields of %d", replica.Addr(), reply.Int(), fields)
			}
		}
		return true
	}
	old, next := c.Replicas(source)[0], c.Replicas(target)[0]
	harness.Eventually(t, "the source's replica to answer", func() bool { return hasServed(old) })
	source.Do("GROUP", "DRAIN", source.Addr())
	harness.Eventually(t, "the target's replica to answer", func() bool {
		hasServed(old)
		return hasServed(next)
	})
	harness.Eventually(t, "the source's replica to lose the key", func() bool {
		return !hasServed(old) && !strings.Contains(old.Do("INFO", "keyspace").Text, "db0")
	})
}
