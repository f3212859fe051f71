package test

import (
	"slices"
	"strings"
	"testing"

	"redoubt/test/harness"
)

// peer is a real server, with the extras that it can send us and that it takes from us.
type peer struct {
	name         string
	program      func(testing.TB) harness.Program
	sends, takes harness.Extras
}

var interchangePeers = []peer{
	{"redis7", harness.Redis, harness.NoExtras, harness.NoExtras},
	{"redis8", harness.Redis8, harness.FieldTimes, harness.FieldTimes},
	{"valkey", harness.Valkey, harness.FieldTimes, harness.NoExtras},
}

func (p peer) server(t *testing.T) *harness.Server {
	t.Helper()
	return p.program(t).New(t, "--save", "", "--sanitize-dump-payload", "yes")
}

// worked fills a server, and then disturbs what it holds.
func worked(server *harness.Server, extras harness.Extras) *harness.Server {
	workload := harness.NewWorkload(*seed, extras)
	workload.Fill(server)
	var writes [][]string
	for range 1000 {
		writes = append(writes, workload.Write())
	}
	server.Connect().Pipeline(writes)
	return server
}

// givenDumpOf saves the source, and puts its dump where the target will find it.
func givenDumpOf(t *testing.T, source, target *harness.Server) *harness.Server {
	t.Helper()
	source.Connect().Must("SAVE")
	writeFile(t, dumpPath(target), readFile(t, dumpPath(source)))
	return target
}

func restoreEveryKey(source, target *harness.Server) {
	from, to := source.Connect(), target.Connect()
	to.Must("FLUSHALL")
	for _, db := range []string{"0", "5"} {
		from.Must("SELECT", db)
		to.Must("SELECT", db)
		for _, key := range from.Must("KEYS", "*").Texts() {
			atMs := strings.Replace(from.Must("PEXPIRETIME", key).Text, "-1", "0", 1)
			to.Must("RESTORE", key, atMs, from.Must("DUMP", key).Text, "ABSTTL")
		}
	}
}

// expectCarried takes all of the source to the target, by file and again by DUMP.
func expectCarried(t *testing.T, source, target *harness.Server) {
	t.Helper()
	want := source.Dataset()
	givenDumpOf(t, source, target).Start().ExpectDataset(want, "by file")
	restoreEveryKey(source, target)
	target.ExpectDataset(want, "by DUMP and RESTORE")
}

func TestEveryTypeTravelsBothWays(t *testing.T) {
	t.Parallel()
	harness.RedoubtOnly(t)
	for _, p := range interchangePeers {
		t.Run("from "+p.name, func(t *testing.T) {
			t.Parallel()
			theirs, ours := worked(p.server(t).Start(), p.sends), harness.Subject(t).New(t, durable...)
			expectCarried(t, theirs, ours)
			ours.Crash().ExpectDataset(theirs.Dataset(), "after replaying the RESTOREs")
		})
		t.Run("to "+p.name, func(t *testing.T) {
			t.Parallel()
			expectCarried(t, worked(harness.Start(t, durable...), p.takes), p.server(t))
		})
	}
	t.Run("between our own", func(t *testing.T) {
		t.Parallel()
		expectCarried(t, worked(harness.Start(t, durable...), harness.FieldTimes|harness.Filters), harness.Subject(t).New(t, durable...))
	})
}

// The comparison of datasets is only as good as what it sees.
func TestADatasetShowsTimesAndPendingEntries(t *testing.T) {
	t.Parallel()
	server := harness.Redis8(t).New(t, "--save", "").Start()
	c := server.Connect()
	var seen []string
	for _, line := range []string{
		"HSET k f v", "HPEXPIREAT k 4102444800000 FIELDS 1 f", "HPEXPIREAT k 4102444800001 FIELDS 1 f", "PEXPIREAT k 4102444800000",
		"DEL k", "XADD k 1-1 f v", "XGROUP CREATE k g 0", "XREADGROUP GROUP g c STREAMS k >", "XCLAIM k g c 0 1-1", "XACK k g 1-1",
	} {
		c.Must(strings.Fields(line)...)
		description := server.Dataset()[`db0 "k"`]
		if slices.Contains(seen, description) {
			t.Errorf("%s does not show in %s", line, description)
		}
		seen = append(seen, description)
	}
}

func TestWhatOnlyRedis8HoldsIsRefusedByKeyAndName(t *testing.T) {
	t.Parallel()
	harness.RedoubtOnly(t)
	const pending = "XADD k 1-1 f v; XGROUP CREATE k g 0; XREADGROUP GROUP g c STREAMS k >; "
	for name, test := range map[string]struct{ cause, remedy string }{
		"arrays":    {"ARSET k 0 v", "DEL k"},
		"vectorset": {"VADD k VALUES 2 1 1 e", "DEL k"},
		"XNACK":     {pending + "XNACK k g FAIL IDS 1 1-1", "XCLAIM k g c 0 1-1"},
		"XCFGSET":   {pending + "XCFGSET k IDMP-MAXSIZE 7", "XCFGSET k IDMP-MAXSIZE 100"},
		"XADD IDMP": {"XADD k IDMP p i * f v", "XCFGSET k IDMP-MAXSIZE 7; XCFGSET k IDMP-MAXSIZE 100"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			redis, ours := harness.Redis8(t).New(t, "--save", "").Start(), harness.Subject(t).New(t, durable...)
			c := redis.Connect()
			run := func(lines string) {
				for line := range strings.SplitSeq(lines, ";") {
					c.Must(strings.Fields(line)...)
				}
			}
			run(test.cause)
			payload := c.Must("DUMP", "k").Text
			expectMentions(t, givenDumpOf(t, redis, ours).Refusal(), `key "k"`, name, "not supported")

			run(test.remedy)
			givenDumpOf(t, redis, ours).Start()
			expectMentions(t, ours.Connect().Do("RESTORE", "k", "0", payload, "REPLACE").String(), "-ERR Bad data format", name)
			ours.ExpectDataset(redis.Dataset(), "after the remedy")
		})
	}
}

func TestShortStringsHaveRedisPayloads(t *testing.T) {
	t.Parallel()
	const footerBytes = 10 // in which the versions differ
	ours, redis := harness.Start(t).Connect(), harness.Redis(t).New(t).Start().Connect()
	for _, text := range []string{"", "hello", "007", "-0", "0", "127", "-128", "128", "-32769", "2147483647", "2147483648", "-9223372036854775808"} {
		body := func(c *harness.Client) string {
			c.Must("SET", "k", text)
			payload := c.Must("DUMP", "k").Text
			return payload[:len(payload)-footerBytes]
		}
		if got, want := body(ours), body(redis); got != want {
			t.Errorf("%q is dumped as %q, and by Redis as %q", text, got, want)
		}
	}
}
