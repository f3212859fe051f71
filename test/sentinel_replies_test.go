package test

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"redoubt/test/harness"
)

func dialSentinel(t *testing.T, member *harness.Member) *harness.Client {
	t.Helper()
	return harness.Dial(t, "tcp", member.SentinelAddr())
}

// sentinelFields reads the description of an instance.
func sentinelFields(reply harness.Reply) map[string]string {
	fields := make(map[string]string)
	for pair := range slices.Chunk(reply.Texts(), 2) {
		fields[pair[0]] = pair[len(pair)-1]
	}
	return fields
}

// startRedisSentinel returns one of two that watch a primary and a replica, once it has found them all.
func startRedisSentinel(t *testing.T) *harness.Server {
	t.Helper()
	redis := harness.Redis(t)
	primary := redis.New(t, "--repl-diskless-sync-delay", "0").Start()
	redis.New(t).Start().Follow(primary)
	var sentinel *harness.Server
	for range 2 {
		sentinel = redis.New(t, "--sentinel")
		sentinel.ConfigFile = filepath.Join(sentinel.Dir, "sentinel.conf")
		writeFile(t, sentinel.ConfigFile, fmt.Sprintf("sentinel monitor mymaster 127.0.0.1 %d 2\n", primary.Port))
		sentinel.Start()
	}
	sentinel.AwaitInfo("master0", "slaves=1,sentinels=2")
	return sentinel
}

func TestSentinelAnswersAsRedisDoes(t *testing.T) {
	t.Parallel()
	g := harness.StartGroup(t, 3)
	reference := startRedisSentinel(t)
	for _, protocol := range []string{"2", "3"} {
		ours, theirs := dialSentinel(t, g.Members[0]), reference.Connect()
		got, want := ours.Must("HELLO", protocol), theirs.Must("HELLO", protocol)
		for _, varying := range []int{3, 7} { // the version and the ID
			got.Items[varying].Text = want.Items[varying].Text
		}
		if got.String() != want.String() {
			t.Errorf("HELLO %s: got %s, want %s", protocol, got, want)
		}
		for _, subcommand := range []string{"master mymaster", "masters", "replicas mymaster", "slaves mymaster", "sentinels mymaster"} {
			request := strings.Fields("SENTINEL " + subcommand)
			g.AwaitWhole()
			expectFieldsOfRedis(t, subcommand, ours.Must(request...), theirs.Must(request...))
		}
		for _, line := range []string{
			"PING", "PING a", "PING a b", "ROLE", "SELECT 0", "GET a", "AUTH a", "AUTH a b", "AUTH a b c", "HELLO 4", "HELLO x", "HELLO 3 x",
			"CLIENT GETNAME", "CLIENT SETNAME é", "CLIENT SETNAME a", "CLIENT GETNAME", "CLIENT SETINFO lib-name a", "CLIENT SETINFO a b", "COMMAND INFO get",
			"SENTINEL", "SENTINEL x", "SENTINEL master", "SENTINEL masters x", "SENTINEL get-master-addr-by-name MYMASTER",
			"SENTINEL master x", "SENTINEL replicas x", "SENTINEL sentinels x", "SENTINEL ckquorum x", "SENTINEL failover x",
			"UNSUBSCRIBE", "SUBSCRIBE a", "SUBSCRIBE a", "PSUBSCRIBE b*", "PING", "PING a", "ROLE", "UNSUBSCRIBE x", "UNSUBSCRIBE", "PUNSUBSCRIBE", "PING",
		} {
			ours.Expect(theirs.Do(strings.Fields(line)...).String(), strings.Fields(line)...)
		}
		ours.Expect("+OK", "QUIT")
		ours.ExpectClosed()
	}
}

// unsaidFields are about the workings of Redis's Sentinel, which a group does not have.
var unsaidFields = []string{
	"link-pending-commands", "link-refcount", "last-ping-sent", "role-reported-time", "failover-timeout", "voted-leader", "voted-leader-epoch",
}

func expectFieldsOfRedis(t *testing.T, what string, got, want harness.Reply) {
	t.Helper()
	outline := func(reply harness.Reply) (parts []string) {
		for ; len(reply.Items) > 0 && len(reply.Items[0].Items) > 0; reply = reply.Items[0] {
			parts = append(parts, string(reply.Type))
		}
		parts = append(parts, string(reply.Type))
		for pair := range slices.Chunk(reply.Items, 2) {
			_, err := strconv.Atoi(pair[1].Text)
			if !slices.Contains(unsaidFields, pair[0].Text) {
				parts = append(parts, fmt.Sprintf("%s:%c:%t", pair[0].Text, pair[1].Type, err == nil))
			}
		}
		return parts
	}
	if !slices.Equal(outline(got), outline(want)) {
		t.Errorf("SENTINEL %s:\n got %s\nwant %s", what, got, want)
	}
}

func TestSentinelDescribesTheGroup(t *testing.T) {
	t.Parallel()
	g := harness.StartGroup(t, 3, "--group-name", "shop", "--replica-priority", "7")
	c := dialSentinel(t, g.Members[1])
	primary := g.AwaitWhole()
	primary.Do("SET", "a", "b")
	has := func(reply harness.Reply, want map[string]string) bool {
		fields := sentinelFields(reply)
		merged := maps.Clone(fields)
		maps.Copy(merged, want)
		return maps.Equal(fields, merged)
	}
	harness.Eventually(t, "a true description", func() bool {
		primary = g.AwaitWhole()
		port, status := strconv.Itoa(primary.Port), primary.Status()
		replicas := c.Must("SENTINEL", "REPLICAS", "shop").Items
		return slices.Equal(c.Must("SENTINEL", "GET-MASTER-ADDR-BY-NAME", "shop").Texts(), []string{"127.0.0.1", port}) &&
			has(c.Must("SENTINEL", "MASTER", "shop"), map[string]string{
				"name": "shop", "port": port, "flags": "master", "config-epoch": fmt.Sprint(status.Shards[0].Epoch),
				"num-slaves": "2", "num-other-sentinels": "2", "quorum": "2",
			}) &&
			!slices.ContainsFunc(g.Others(primary), func(replica *harness.Member) bool {
				return !slices.ContainsFunc(replicas, func(reply harness.Reply) bool {
					return has(reply, map[string]string{
						"name": replica.Addr(), "flags": "slave", "master-port": port, "master-link-status": "ok",
						"slave-priority": "7", "slave-repl-offset": primary.Info("master_repl_offset"),
					})
				})
			}) &&
			has(c.Must("SENTINEL", "SENTINELS", "shop").Items[1], map[string]string{
				"flags": "sentinel", "port": strconv.Itoa(g.Members[2].SentinelPort), "runid": dialSentinel(t, g.Members[2]).Must("SENTINEL", "MYID").Text,
			}) &&
			c.Info("master0") == "name=shop,status=ok,address="+primary.Addr()+",slaves=2,sentinels=3"
	})
	expectSentinelError(t, c, "ERR SENTINEL MONITOR is not supported", "SENTINEL", "monitor", "a", "127.0.0.1", "1", "2")
	expectSentinelError(t, primary.Connect(), "ERR unknown command", "SENTINEL", "MASTERS")

	script, blocked := primary.Connect(), primary.Connect()
	primary.Do("CONFIG", "SET", "busy-reply-threshold", "1")
	script.Send(harness.Encode("EVAL", "while true do end", "0"))
	harness.Eventually(t, "a script to block the data port", func() bool { return strings.HasPrefix(blocked.Do("GET", "a").Text, "BUSY") })
	dialSentinel(t, primary).Must("SENTINEL", "MASTER", "shop")
}

func expectSentinelError(t *testing.T, c *harness.Client, start string, args ...string) {
	t.Helper()
	if reply := c.Do(args...); !reply.IsError() || !strings.HasPrefix(reply.Text, start) {
		t.Errorf("%.80s: got %s, want an error that starts with %s", harness.Quote(args), reply, start)
	}
}

func TestSentinelKnowsNoPrimaryBeforeTheFirst(t *testing.T) {
	t.Parallel()
	member := harness.NewGroup(t, 3).Members[0]
	member.Launch()
	harness.Eventually(t, "the ports to open", func() bool { return strings.Contains(member.Output(), "Looking for the group") })
	c := dialSentinel(t, member)
	if reply := c.Must("SENTINEL", "GET-MASTER-ADDR-BY-NAME", "mymaster"); !reply.Null {
		t.Errorf("the primary is %s", reply)
	}
	if reply := c.Must("SENTINEL", "MASTERS"); len(reply.Items) > 0 || c.Info("sentinel_masters") != "0" {
		t.Errorf("the primaries are %s", reply)
	}
	expectSentinelError(t, c, "ERR No such master", "SENTINEL", "CKQUORUM", "mymaster")
}
