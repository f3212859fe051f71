package engine

import (
	"strings"
	"testing"

	cmd "redoubt/internal/command"
	"redoubt/internal/hashslot"
	"redoubt/internal/vfs/memfs"
	"redoubt/test/harness"
)

// arriving is the slot of the keys that are tagged {in}.
var arriving = hashslot.Range(hashslot.Of([]byte("in")), hashslot.Of([]byte("in")))

const errElsewhere cmd.Error = "MOVED elsewhere"

func startInCluster(t *testing.T, routes Routes) *rig {
	r := start(t, setup{flags: []string{"--cluster-enabled", "yes"}})
	r.lead(routes)
	return r
}

func (r *rig) lead(routes Routes) {
	routes.Leads, routes.Redirect = true, func(int, bool, bool) error { return errElsewhere }
	harness.Check(r.t, r.SetRoutes(r.t.Context(), &routes))
}

func asTarget() Routes {
	return Routes{Own: hashslot.Every().Without(arriving), Arriving: arriving, Move: 7}
}

// openImport returns a function that applies lines of words.
func (r *rig) openImport() (*Importer, func(lines ...string) error) {
	importer, err := r.OpenImporter(r.t.Context(), asTarget().Move, arriving)
	harness.Check(r.t, err)
	return importer, func(lines ...string) error {
		var stream []byte
		for _, line := range lines {
			stream = append(stream, harness.Encode(strings.Fields(line)...)...)
		}
		_, err := importer.Apply(r.t.Context(), stream)
		return err
	}
}

func expectFailure(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Fatalf("got %v, want an error with %q", err, text)
	}
}

func TestGetAndSetAllocateNothingInACluster(t *testing.T) {
	r := startInCluster(t, asTarget())
	s := r.detachedSession()
	defer stall(r.disk, memfs.OpWrite)() // this disk allocates
	input := []byte(harness.Encode("SET", "a", "v") + harness.Encode("SET", "b", "v") + harness.Encode("GET", "a") + harness.Encode("GET", "c"))
	var output []byte
	allocations := testing.AllocsPerRun(1000, func() {
		output = output[:0]
		for rest := input; len(rest) > 0; {
			result := s.Serve(rest, output)
			rest, output = rest[result.Consumed:], result.Output
		}
		s.worker.EndTurn()
	})
	if allocations != 0 || string(output) != "+OK\r\n+OK\r\n$1\r\nv\r\n$-1\r\n" {
		t.Fatalf("%v allocations for the replies %q", allocations, output)
	}
}

func TestArrivingKeysAreHiddenAndExpireOnlyOnceOwned(t *testing.T) {
	r := startInCluster(t, asTarget())
	c := r.connect()
	_, apply := r.openImport()
	harness.Check(t, apply("SET {in}kept v PXAT 1", "SET {in}gone v PXAT 1", "HSET {in}hash kept 1 gone 2", "HPEXPIREAT {in}hash 1 FIELDS 2 kept gone"))
	c.Must("SET", "own", "v", "PX", "1")
	harness.Eventually(t, "a sweep", func() bool { return c.Must("DBSIZE").Int() == 0 })
	c.Expect("-"+string(errElsewhere), "GET", "{in}kept")

	harness.Check(t, apply("PERSIST {in}kept", "HPERSIST {in}hash FIELDS 1 kept"))
	r.lead(Routes{Own: hashslot.Every()})
	harness.Eventually(t, "the sweep to find the new key", func() bool { return c.Must("DBSIZE").Int() == 2 })
	c.Expect(`"v"`, "GET", "{in}kept")
	c.Expect(`["kept" "1"]`, "HGETALL", "{in}hash")
	expectFailure(t, apply("DEL {in}kept"), "has ended")
}

func TestAnImportStartsWithoutTheKeysOfAnEarlierOne(t *testing.T) {
	r := startInCluster(t, asTarget())
	_, apply := r.openImport()
	harness.Check(t, apply("SET {in}old v"))
	_, apply = r.openImport()
	harness.Check(t, apply("SET {in}new v"))
	harness.Check(t, r.DropSlots(t.Context(), hashslot.Every())) // as a sweep that began before the move
	r.lead(Routes{Own: hashslot.Every()})
	r.connect().Expect(`["{in}new"]`, "KEYS", "*")
}

func TestAnImportTouchesOnlyItsSlots(t *testing.T) {
	r := startInCluster(t, asTarget())
	r.connect().Must("SET", "own", "v")
	for _, line := range []string{"DEL own", "DEL {in}a own", "FLUSHALL", "SELECT 0", "GET {in}a", "FUNCTION FLUSH"} {
		_, apply := r.openImport()
		expectFailure(t, apply(line), "is not a write to one of the slots")
	}
	r.connect().Expect(`"v"`, "GET", "own")
}

func TestAPanicInAnImportEndsOnlyTheMove(t *testing.T) {
	r := startInCluster(t, asTarget())
	spec := r.Data.Table().Find([]byte("append"))
	run := spec.Run
	spec.Run = func(c *cmd.Context) error {
		_ = run(c)
		panic("a bug")
	}
	c := r.connect()
	c.Must("SET", "own", "v")
	_, apply := r.openImport()
	expectFailure(t, apply("SET {in}key whole", "APPEND {in}key half"), "hit a bug")
	harness.Eventually(t, "the data to be restored", func() bool { return !r.Loading() })
	r.lead(Routes{Own: hashslot.Every()})
	c.Expect(`"v"`, "GET", "own")
	c.Expect(`"whole"`, "GET", "{in}key")
}

func TestAnImportNoticesAFlushAfterItsLastCommand(t *testing.T) {
	r := startInCluster(t, asTarget())
	importer, apply := r.openImport()
	harness.Check(t, apply("SET {in}key v", "PING"))
	harness.Check(t, importer.CheckIntact())
	r.connect().Must("FLUSHALL")
	expectFailure(t, importer.CheckIntact(), "flushed")
}

func TestWhatCouldReachAHeldSlotWaitsForTheOutcome(t *testing.T) {
	r := startInCluster(t, Routes{Own: hashslot.Every()})
	c, blocked := r.connect(), r.connect()
	blocked.Send(harness.Encode("BLPOP", "{in}list", "0"))
	r.awaitWaiting(1)
	c.Must("SET", "{in}key", "v")
	r.lead(Routes{Own: hashslot.Every(), Held: arriving})

	var waiting []*harness.Client
	for _, args := range [][]string{
		{"GET", "{in}key"}, {"FLUSHALL"}, {"EXEC"},
		{"EVAL", "return redis.call('DEL', '{in}key')", "0"}, {"EVAL", "return redis.call('FLUSHDB')", "0"},
	} {
		client := r.connect()
		if args[0] == "EXEC" {
			client.Pipeline([][]string{{"MULTI"}, {"FLUSHDB"}})
		}
		client.Send(harness.Encode(args...))
		waiting = append(waiting, client)
	}
	c.Must("SET", "other", "v")
	r.expectSilence(waiting...)

	r.lead(Routes{Own: hashslot.Every(), Held: arriving, HeldTooLong: true})
	for i, client := range append(waiting, blocked) {
		if reply := client.Receive(); !reply.IsError() {
			t.Errorf("client %d got %v", i, reply)
		}
	}
	r.lead(Routes{Own: hashslot.Every()})
	c.Expect(`"v"`, "GET", "{in}key")
}
