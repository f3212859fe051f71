package test

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"redoubt/test/harness"
)

// In these, # stands for a small number. Each has one reply, and no wait is long.
var (
	stressCommands = []string{
		"SET s# #", "SET s# # PX 1#", "INCR s#", "APPEND s# #", "GET s#", "MGET s# s#", "DEL s# l#", "RENAME s# s#", "COPY s# s# DB 1 REPLACE",
		"RPUSH l# # #", "RPUSH l# #", "PEXPIRE l# 1#", "MOVE l# 1", "BLPOP l# l# 0.005", "BLMOVE l# l# LEFT RIGHT 0.005", "BLMPOP 0.005 2 l# l# LEFT COUNT 2",
		"ZADD z# # m#", "BZPOPMIN z# z# 0.005", "SADD t# # #", "SPOP t#",
		"HINCRBY h# f# 1", "HPEXPIRE h# 1# FIELDS 1 f#", "HGETALL h#",
		"XADD x# * f #", "XGROUP CREATE x# g 0 MKSTREAM", "XREADGROUP GROUP g c# BLOCK 5 STREAMS x# >", "XREAD BLOCK 5 STREAMS x# $",
		"SELECT 0", "SELECT 1", "PUBLISH news #", "UNWATCH",
	}
	rareStressCommands = []string{
		"SWAPDB 0 1", "SWAPDB 0 1", "FLUSHDB", "CLIENT PAUSE 2 WRITE", "CLIENT LIST", "CLIENT UNBLOCK #", "INFO", "MEMORY STATS", "SLOWLOG GET",
		"CLIENT TRACKING on", "CLIENT TRACKING on BCAST NOLOOP", "CLIENT TRACKING off", "ACL SETUSER default -blmove", "ACL SETUSER default +@all", "ACL LOG",
		"CONFIG SET maxmemory 1", "CONFIG SET maxmemory 0", "CONFIG SET maxmemory 0", "CONFIG SET maxmemory 0", "CONFIG SET maxmemory 0",
	}
)

func stressRequests(random *rand.Rand, rare []string) (requests []string) {
	draw := func() string {
		from := stressCommands
		if random.IntN(30) == 0 {
			from = rare
		}
		request := from[random.IntN(len(from))]
		for strings.Contains(request, "#") {
			request = strings.Replace(request, "#", strconv.Itoa(random.IntN(5)), 1)
		}
		return request
	}
	for range 1 + random.IntN(6) {
		requests = append(requests, draw())
	}
	if random.IntN(3) == 0 {
		requests = slices.Concat([]string{fmt.Sprint("WATCH s", random.IntN(5)), "MULTI"}, requests, []string{"EXEC"})
	}
	return requests
}

func stress(t *testing.T, c *harness.Client, random *rand.Rand, rare []string) {
	for range 150 {
		requests := stressRequests(random, rare)
		err := c.Write(strings.Join(requests, "\r\n") + "\r\n")
		for answered := 0; err == nil && answered < len(requests); {
			var reply harness.Reply
			if reply, err = c.Read(); strings.Contains(reply.String(), "internal error") {
				t.Errorf("%q replied %v", requests, reply)
			}
			if reply.Type != '>' {
				answered++
			}
		}
		if err != nil {
			t.Errorf("%q: %v", requests, err)
			return
		}
	}
}

func TestAllFeaturesAtOnceLeaveALogThatReplaysToTheSameData(t *testing.T) {
	t.Parallel()
	harness.RedoubtOnly(t)
	const clients, longestLife = 8, 15 * time.Millisecond
	// A snapshot replaces the log before it, and so would hide a fault there.
	for seed, upkeep := range [][]string{nil, nil, {"BGREWRITEAOF"}, {"CONFIG SET appendonly no", "CONFIG SET appendonly yes"}} {
		server := harness.Start(t, slices.Concat(durable, harness.EventLoops(3), []string{
			"--notify-keyspace-events", "KEA", "--maxmemory-policy", "volatile-random", "--tracking-table-max-keys", "8", "--slowlog-log-slower-than", "0",
		})...)
		server.Connect().Must("PSUBSCRIBE", "*")
		server.Connect().Must("MONITOR")
		var running sync.WaitGroup
		for i := range uint64(clients) {
			c := server.Connect()
			c.Must("HELLO", "3")
			running.Go(func() {
				stress(t, c, rand.New(rand.NewPCG(uint64(seed), i)), slices.Concat(rareStressCommands, upkeep))
			})
		}
		running.Wait()

		c := server.Connect()
		c.Must("CONFIG", "SET", "maxmemory", "0", "appendonly", "yes")
		c.AwaitPersistence()
		time.Sleep(longestLife)
		harness.Eventually(t, "the sweep", func() bool {
			return !expiringKeys.MatchString(c.Must("INFO", "keyspace").Text)
		})
		want := server.Dataset()
		if gone := c.InfoInt("expired_keys") + c.InfoInt("evicted_keys"); len(want) == 0 || gone == 0 {
			t.Fatalf("seed %d proves nothing: %d keys are left, and %d expired or were evicted", seed, len(want), gone)
		}
		server.Crash().ExpectDataset(want, fmt.Sprint("with seed ", seed))
	}
}

var expiringKeys = regexp.MustCompile(`(expires|subexpiry)=[1-9]`)
