package test

import (
	"fmt"
	"io"
	"net"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"redoubt/test/harness"
)

const migrateTimeout = "30000"

func migration(port int, key, db string, options ...string) []string {
	return append([]string{"MIGRATE", "127.0.0.1", strconv.Itoa(port), key, db, migrateTimeout}, options...)
}

// Times of expiry travel as what is left of them, and so move a little.
var timeOfExpiry = regexp.MustCompile(`^(\S+ expiring at )\d+`)

func withoutTimesOfExpiry(dataset harness.Dataset) harness.Dataset {
	for key, description := range dataset {
		dataset[key] = timeOfExpiry.ReplaceAllString(description, "${1}some time")
	}
	return dataset
}

func expectMigrated(t *testing.T, source, target *harness.Server) {
	t.Helper()
	from := source.Connect()
	from.Must("SET", "timed", "v", "PXAT", "4102444800000")
	want := withoutTimesOfExpiry(source.Dataset())
	for _, db := range []string{"5", "0"} {
		from.Must("SELECT", db)
		from.Expect("+OK", migration(target.Port, "", db, append([]string{"KEYS", "missing"}, from.Must("KEYS", "*").Texts()...)...)...)
	}
	if driftMs := target.Connect().Must("PEXPIRETIME", "timed").Int() - 4102444800000; driftMs < -1000 || driftMs > 60_000 {
		t.Errorf("a time of expiry moved by %d ms", driftMs)
	}
	got := withoutTimesOfExpiry(target.Dataset())
	for key := range want {
		if got[key] != want[key] {
			t.Fatalf("%s differs%s", key, harness.Difference(got[key], want[key]))
		}
	}
	source.ExpectDataset(harness.Dataset{}, "after the migration")
}

func TestEveryTypeMigratesBothWays(t *testing.T) {
	t.Parallel()
	harness.RedoubtOnly(t)
	for _, p := range interchangePeers {
		t.Run("from "+p.name, func(t *testing.T) {
			t.Parallel()
			expectMigrated(t, worked(p.server(t).Start(), p.sends), harness.Start(t, durable...))
		})
		t.Run("to "+p.name, func(t *testing.T) {
			t.Parallel()
			ours := worked(harness.Start(t, durable...), p.sends) // even Valkey gets field times, in its own form
			expectMigrated(t, ours, p.server(t).Start())
			ours.Crash().ExpectDataset(harness.Dataset{}, "after replaying the log")
		})
	}
}

func TestMigrateRepliesAndNotifiesAsRedisDoes(t *testing.T) {
	t.Parallel()
	play := func(source *harness.Server) (seen []string) {
		target := harness.Redis(t).New(t, "--save", "", "--requirepass", "secret").Start()
		c, events, there := source.Connect(), source.Connect(), target.Connect()
		there.Pipeline([][]string{{"AUTH", "secret"}, {"SET", "b", "theirs"}, {"ACL", "SETUSER", "ann", "on", ">keys", "~*", "+@all"}})
		c.Pipeline([][]string{
			{"MSET", "a", "1", "b", "2", "c", "3", "d", "4", "e", "5", "mine", "6"}, {"CONFIG", "SET", "notify-keyspace-events", "KAm"},
			{"ACL", "SETUSER", "default", "resetkeys", "~?", "~missing"},
		})
		events.Must("PSUBSCRIBE", "*")
		for _, args := range [][]string{
			migration(target.Port, "a", "0", "AUTH", "wrong"),
			migration(target.Port, "a", "0", "AUTH", "secret", "COPY"),
			migration(target.Port, "a", "0", "AUTH", "secret"),
			migration(target.Port, "a", "0", "AUTH", "secret", "REPLACE"),
			migration(target.Port, "", "0", "AUTH2", "ann", "keys", "KEYS", "missing", "c", "b", "d"),
			migration(target.Port, "", "0", "AUTH", "secret", "KEYS", "b", "mine"),
			{"MULTI"}, migration(target.Port, "b", "3", "AUTH", "secret"), {"EXEC"},
			{"EVAL", "return redis.call(unpack(ARGV))", "0", "MIGRATE", "127.0.0.1", strconv.Itoa(target.Port), "e", "0", "0", "AUTH", "secret"},
			{"MGET", "a", "b", "c", "d", "e"}, {"PUBLISH", "end", "end"},
		} {
			seen = append(seen, c.Do(args...).String())
		}
		for !strings.Contains(seen[len(seen)-1], `"end"`) {
			seen = append(seen, events.Receive().String())
		}
		return append(seen, there.Must("MGET", "a", "b", "c", "d", "e").String(), there.Info("db3")[:len("keys=1")])
	}
	got, want := play(harness.Start(t)), play(harness.Redis(t).New(t, "--save", "").Start())
	if !slices.Equal(got, want) {
		t.Errorf("got\n%s\nwant\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}

func TestMigrateReusesAConnectionButNotItsLogin(t *testing.T) {
	t.Parallel()
	harness.RedoubtOnly(t)
	c, target := harness.Start(t).Connect(), harness.Start(t, "--requirepass", "secret")
	there := target.Connect()
	there.Must("AUTH", "secret")
	c.Pipeline([][]string{{"SET", "k", "v"}, {"CONFIG", "SET", "slowlog-log-slower-than", "0"}})
	copying := migration(target.Port, "k", "0", "COPY", "REPLACE", "AUTH", "secret")
	before := there.InfoInt("total_connections_received")
	for range 5 {
		c.Expect("+OK", copying...)
	}
	if made, kept := there.InfoInt("total_connections_received")-before, c.InfoInt("migrate_cached_sockets"); made != 1 || kept != 1 {
		t.Errorf("%d connections were made, and %d kept", made, kept)
	}
	if log := c.Must("SLOWLOG", "GET").String(); strings.Contains(log, "secret") || !strings.Contains(log, "(redacted)") {
		t.Errorf("the slow log is %s", log)
	}
	there.Expect(":1", "CLIENT", "KILL", "TYPE", "normal")
	c.Expect("+OK", copying...)

	there.Must("FLUSHALL")
	expectMentions(t, c.Do(migration(target.Port, "k", "0")...).String(), "Target instance replied with error: NOAUTH")
	expectMentions(t, c.Do(migration(target.Port, "k", "99", "AUTH", "secret")...).String(), "DB index is out of range")
	there.Expect(":0", "DBSIZE")
	c.Expect(`"v"`, "GET", "k")
}

func TestMigrateOfMoreKeysThanABatch(t *testing.T) {
	t.Parallel()
	c, target := harness.Start(t).Connect(), harness.Start(t)
	target.Connect().Must("SET", "1500", "theirs")
	pairs, keys := []string{"MSET"}, []string{"KEYS"}
	for i := range 2500 {
		pairs, keys = append(pairs, fmt.Sprint(i), "v"), append(keys, fmt.Sprint(i))
	}
	c.Must(pairs...)
	expectMentions(t, c.Do(migration(target.Port, "", "0", keys...)...).String(), "BUSYKEY")
	c.Expect(`["1500"]`, "KEYS", "*")
	target.Connect().Expect(":2500", "DBSIZE")
}

// fakeTarget answers one connection with fixed replies, and then hangs up if the last is a cut one.
func fakeTarget(t *testing.T, replies string) (port int) {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	harness.Check(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		if conn, err := listener.Accept(); err == nil {
			_, _ = io.WriteString(conn, replies)
			if !strings.HasSuffix(replies, "\n") {
				_ = conn.(*net.TCPConn).CloseWrite()
			}
			_, _ = io.Copy(io.Discard, conn)
			_ = conn.Close()
		}
	}()
	return listener.Addr().(*net.TCPAddr).Port
}

func TestMigrateDeletesOnlyWhatWasAcknowledged(t *testing.T) {
	t.Parallel()
	harness.RedoubtOnly(t)
	for name, secondReply := range map[string]string{"silence": "", "a hang-up": "+O", "another status": "+QUEUED\r\n", "another protocol": "HTTP/1.1 400\r\n"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			ours := harness.Start(t, durable...)
			c := ours.Connect()
			c.Must("MSET", "a", "1", "b", "2")
			port := fakeTarget(t, "+OK\r\n+OK\r\n"+secondReply) // to SELECT, and for the first key
			c.Expect("-IOERR error or timeout reading to target instance", "MIGRATE", "127.0.0.1", strconv.Itoa(port), "", "0", "1000", "KEYS", "a", "b")
			ours.Crash().Connect().Expect(`["b"]`, "KEYS", "*")
		})
	}
}

func TestMigrateToTheServerItselfKeepsTheKey(t *testing.T) {
	t.Parallel()
	for _, loops := range []int{1, 4} {
		ours := harness.Start(t, harness.EventLoops(loops)...)
		c := ours.Connect()
		c.Must("SET", "k", "v")
		for _, db := range []string{"0", "1", "0"} {
			expectMentions(t, c.Do("MIGRATE", "127.0.0.1", strconv.Itoa(ours.Port), "k", db, "100", "REPLACE").String(), "-IOERR")
			c.Expect(`"v"`, "GET", "k")
		}
	}
}

func TestNoWriteIsLostToAMigrate(t *testing.T) {
	t.Parallel()
	ours, target := harness.Start(t, append(harness.EventLoops(4), "--appendonly", "no")...), harness.Start(t, "--appendonly", "no")
	const increments = 3000
	writer, mover, there := ours.Connect(), ours.Connect(), target.Connect()
	done := make(chan error, 1)
	go func() {
		var err error
		for i := 0; i < increments && err == nil; i++ {
			_, err = writer.Try("INCR", "n")
		}
		done <- err
	}()
	total := 0
	for isLast := false; !isLast; {
		isLast = len(done) > 0
		mover.Must(migration(target.Port, "n", "0")...)
		moved, _ := strconv.Atoi(there.Must("GETDEL", "n").Text) // or nil
		total += moved
	}
	if harness.Check(t, <-done); total != increments {
		t.Errorf("%d of %d increments arrived", total, increments)
	}
}

func TestMigrateUsesTLSUnderTLSCluster(t *testing.T) {
	t.Parallel()
	source, target := newSecured(t), newSecured(t)
	target.authority = source.authority
	target.write("ca.crt", source.authority.PEM)
	target.install("server", "target")
	c, there := source.Start().Connect(), target.Start().Connect()
	host, port, _ := net.SplitHostPort(target.address)
	c.Must("SET", "k", "v")
	expectMentions(t, c.Do("MIGRATE", host, port, "k", "0", "1000").String(), "-IOERR")
	c.Must("CONFIG", "SET", "tls-cluster", "yes")
	c.Expect("+OK", "MIGRATE", host, port, "k", "0", migrateTimeout)
	there.Expect(`"v"`, "GET", "k")
}
