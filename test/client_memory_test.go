package test

import (
	"strconv"
	"strings"
	"testing"

	"redoubt/test/harness"
)

const megabyte = 1 << 20

func TestClientsThatNeverReadEvictNoKey(t *testing.T) {
	t.Parallel()
	harness.RedoubtOnly(t)
	server := harness.Start(t, "--appendonly", "no", "--maxmemory", "30mb", "--maxmemory-policy", "allkeys-lru")
	c, value := server.Connect(), strings.Repeat("x", 100<<10)
	const keys = 200
	for i := range keys {
		c.Must("SET", strconv.Itoa(i), value)
	}
	for range 4 {
		server.Connect().Send(strings.Repeat("GET 1\r\n", 5000)) // 500 MB of replies
	}
	harness.Eventually(t, "the replies to pile up", func() bool { return c.InfoInt("mem_clients_normal") > 12*megabyte })
	c.Must("SET", "later", value)
	c.Expect(":"+strconv.Itoa(keys+1), "DBSIZE")
	if held := c.InfoInt("mem_clients_normal"); held > 24*megabyte {
		t.Errorf("four clients hold %d bytes", held)
	}
}

func TestAllClientsTogetherAreCappedByDefault(t *testing.T) {
	t.Parallel()
	harness.RedoubtOnly(t)
	server := harness.Start(t, "--appendonly", "no", "--maxmemory", "100mb")
	c := server.Connect()
	c.Must("SET", "k", strings.Repeat("x", 30*megabyte))
	exempt := server.Connect()
	exempt.Must("CLIENT", "NO-EVICT", "on")
	exempt.Send("GET k\r\n")
	for range 6 {
		server.Connect().Send("GET k\r\n")
	}
	harness.Eventually(t, "the largest clients to be closed", func() bool {
		return c.InfoInt("evicted_clients") >= 3 && c.InfoInt("mem_clients_normal") < (64+30)*megabyte
	})
	if got := len(exempt.Receive().Text); got != 30*megabyte {
		t.Errorf("the exempt client got %d bytes", got)
	}
}

func TestSubscriberThatFallsBehindIsClosed(t *testing.T) {
	t.Parallel()
	for name, limit := range map[string]string{"hard": "pubsub 2mb 0 0", "soft": "pubsub 0 1mb 0"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			server := harness.Start(t, "--appendonly", "no")
			c, slow, message := server.Connect(), server.Connect(), strings.Repeat("x", 256<<10)
			c.Must("CONFIG", "SET", "client-output-buffer-limit", limit)
			slow.Must("SUBSCRIBE", "news")
			harness.Eventually(t, "the subscriber to be closed", func() bool { return c.Must("PUBLISH", "news", message).Int() == 0 })
			if n := c.InfoInt("client_output_buffer_limit_disconnections"); n != 1 {
				t.Errorf("%d disconnections are counted", n)
			}
		})
	}
}

func TestQueuedCommandsCountTowardsTheQueryLimit(t *testing.T) {
	t.Parallel()
	server := harness.Start(t, "--client-query-buffer-limit", "1mb")
	c, value := server.Connect(), strings.Repeat("x", 100<<10)
	c.Must("MULTI")
	for range 20 {
		if _, err := c.Try("SET", "k", value); harness.IsHangUp(err) {
			return
		}
	}
	t.Error("2 MB of commands were queued")
}

func TestRedisCLIScansAndPipes(t *testing.T) {
	t.Parallel()
	server := harness.Start(t)
	var requests strings.Builder
	for i := range 1000 {
		requests.WriteString(harness.Encode("SET", "key"+strconv.Itoa(i), "v"))
	}
	expectMentions(t, server.CLI(requests.String(), "--pipe"), "errors: 0, replies: 1000")
	if keys := strings.Fields(server.CLI("", "--scan", "--pattern", "key1*")); len(keys) != 111 {
		t.Errorf("--scan found %d keys", len(keys))
	}
}
