package test

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"redoubt/test/harness"
)

// stockSet is stock servers, of which the first starts as the primary, and our sentinels that watch them.
type stockSet struct {
	t         *testing.T
	servers   []*harness.Server
	sentinels []*harness.Member
}

// quickFailover is a file's lines for a test that waits for a failover. A crowded machine stalls for less.
const quickFailover = "sentinel down-after-milliseconds mymaster 3000\n"

func startStockServers(t *testing.T, program harness.Program, count int, flags ...string) *stockSet {
	t.Helper()
	harness.RedoubtOnly(t)
	s := &stockSet{t: t}
	for i := range count {
		server := program.New(t, append([]string{"--repl-diskless-sync-delay", "0", "--save", ""}, flags...)...)
		server.ConfigFile = filepath.Join(server.Dir, "redis.conf")
		writeFile(t, server.ConfigFile, "")
		if s.servers = append(s.servers, server.Start()); i > 0 {
			server.Follow(s.servers[0])
		}
	}
	return s
}

// newStockSentinel prepares one with a file of its own.
func newStockSentinel(t *testing.T, file string) *harness.Member {
	t.Helper()
	harness.RedoubtOnly(t)
	server := harness.Program{harness.Subject(t)[0], "sentinel"}.New(t)
	server.ConfigFile = filepath.Join(t.TempDir(), "sentinel.conf")
	writeFile(t, server.ConfigFile, file)
	return &harness.Member{Server: server, SentinelPort: server.Port}
}

func (s *stockSet) monitorLine(quorum int) string {
	return fmt.Sprintf("sentinel monitor mymaster 127.0.0.1 %d %d\n", s.servers[0].Port, quorum)
}

// watch starts sentinels, and returns when they could fail over.
func (s *stockSet) watch(count, quorum int, lines string) *stockSet {
	s.t.Helper()
	for range count {
		sentinel := newStockSentinel(s.t, s.monitorLine(quorum)+lines)
		sentinel.Start()
		s.sentinels = append(s.sentinels, sentinel)
	}
	s.awaitWhole()
	return s
}

// awaitWhole returns the primary once all sentinels agree, and every other server follows it.
func (s *stockSet) awaitWhole() (primary *harness.Server) {
	s.t.Helper()
	harness.Eventually(s.t, "the sentinels to agree, and the servers to follow", func() bool {
		primary = s.primaryOf(s.sentinels[0])
		return !slices.ContainsFunc(s.sentinels, func(sentinel *harness.Member) bool {
			c := sentinel.Connect()
			defer c.Close()
			want := fmt.Sprintf("status=ok,address=%s,slaves=%d,sentinels=%d", primary.Addr(), len(s.servers)-1, len(s.sentinels))
			return !strings.HasSuffix(c.Info("master0"), want) ||
				!strings.HasPrefix(c.Do("SENTINEL", "CKQUORUM", "mymaster").Text, fmt.Sprint("OK ", len(s.sentinels))) ||
				slices.ContainsFunc(c.Must("SENTINEL", "REPLICAS", "mymaster").Items, func(replica harness.Reply) bool {
					fields := sentinelFields(replica)
					return fields["flags"] != "slave" || fields["master-link-status"] != "ok" || fields["master-port"] != strconv.Itoa(primary.Port)
				})
		})
	})
	return primary
}

func (s *stockSet) primaryOf(sentinel *harness.Member) *harness.Server {
	s.t.Helper()
	port := sentinel.Do("SENTINEL", "GET-MASTER-ADDR-BY-NAME", "mymaster").Texts()[1]
	return s.servers[slices.IndexFunc(s.servers, func(server *harness.Server) bool { return strconv.Itoa(server.Port) == port })]
}

func (s *stockSet) awaitSuccessorOf(old *harness.Server, sentinels ...*harness.Member) (next *harness.Server) {
	s.t.Helper()
	for _, sentinel := range sentinels {
		harness.Eventually(s.t, "a successor to "+old.Addr(), func() bool { next = s.primaryOf(sentinel); return next != old })
	}
	return next
}

// startLoad has go-redis find the primary through the sentinels.
func (s *stockSet) startLoad() *groupLoad {
	l := &groupLoad{t: s.t, mayReadStale: true}
	l.ctx, l.stop = context.WithCancel(s.t.Context())
	s.t.Cleanup(l.clients.Wait)
	l.addFailoverClient((&harness.Group{Members: s.sentinels}).SentinelAddrs()...)
	l.awaitProgress()
	return l
}

func subscribeToAll(sentinel *harness.Member) *harness.Client {
	c := sentinel.Connect()
	c.Must("PSUBSCRIBE", "*")
	return c
}

// insist asks again if a sentinel closes the connection, as it does to a server's clients when it repoints it.
func insist(t *testing.T, server *harness.Server, args ...string) (reply harness.Reply) {
	t.Helper()
	harness.Eventually(t, "an answer to "+args[0], func() bool {
		c := server.Connect()
		defer c.Close()
		var err error
		reply, err = c.Try(args...)
		return err == nil
	})
	return reply
}

func infoOf(t *testing.T, server *harness.Server, field string) string {
	t.Helper()
	_, rest, _ := strings.Cut(insist(t, server, "INFO").Text, "\n"+field+":")
	value, _, _ := strings.Cut(rest, "\r")
	return value
}
