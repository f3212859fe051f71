package engine

import (
	"strings"
	"testing"

	"redoubt/internal/vfs/memfs"
	"redoubt/test/harness"
)

func TestRepliesThatRevealAWriteWaitForItsSync(t *testing.T) {
	type exchange struct{ request, reply string }
	for name, exchanges := range map[string][]exchange{
		"a new value": {{"SET key new", "+OK"}, {"GET key", `"new"`}, {"SETNX key x", ":0"},
			{"LLEN key", "-WRONGTYPE Operation against a key holding the wrong kind of value"}},
		"a deletion": {{"DEL key", ":1"}, {"GET key", "nil"}, {"DEL key", ":0"}, {"DBSIZE", ":1"}, {"KEYS k*", "[]"}},
	} {
		t.Run(name, func(t *testing.T) {
			r := start(t, setup{})
			bystander, unrelated := r.connect(), r.keyApartFrom("key")
			bystander.Must("MSET", "key", "old", unrelated, "safe")
			release := stall(r.disk, memfs.OpSync)
			defer release()

			var waiting []*harness.Client
			for _, e := range exchanges {
				waiting = append(waiting, r.submit(strings.Fields(e.request)...))
			}
			bystander.Expect(`"safe"`, "GET", unrelated)
			bystander.Expect("+PONG", "PING")
			r.expectSilence(waiting...)
			release()
			for i, e := range exchanges {
				waiting[i].ExpectNext(e.reply)
			}
		})
	}
}

func TestWritersParkOnABacklogAndResume(t *testing.T) {
	r := start(t, setup{})
	reader, key := r.connect(), r.keyApartFrom("huge")
	release := stall(r.disk, memfs.OpSync)
	defer release()
	first := r.submit("SET", "huge", strings.Repeat("x", 33<<20))

	writers := []*harness.Client{r.connect(), r.connect()}
	for _, c := range writers {
		c.Send("PING\r\nSADD " + key + " member\r\nSCARD " + key + "\r\n")
		c.ExpectNext("+PONG")
	}
	r.awaitWaiting(len(writers))
	reader.Expect(":0", "EXISTS", key)

	release()
	first.ExpectNext("+OK")
	if added := writers[0].Receive().Int() + writers[1].Receive().Int(); added != 1 {
		t.Fatalf("the member was added %d times", added)
	}
	for _, c := range writers {
		c.ExpectNext(":1")
	}
}

func TestPauseWritesFreezesTheData(t *testing.T) {
	r := start(t, setup{})
	reader, writer := r.connect(), r.connect()
	resume := r.PauseWrites()
	writer.Send("INCR count\r\nINCR count\r\n")
	r.awaitWaiting(1)
	reader.Expect("nil", "GET", "count")
	resume()
	writer.ExpectNext(":1", ":2")
}
