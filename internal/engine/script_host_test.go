package engine

import (
	"strings"
	"testing"

	"redoubt/internal/keyspace"
	"redoubt/test/harness"
)

func TestAPanicUndoesItsWholeScript(t *testing.T) {
	r := start(t, setup{})
	c := r.connect()
	c.Expect(internalError("eval", "had no effect"), "EVAL",
		"redis.call('select', 2) redis.call('set', 'first', 1) pcall(redis.pcall, 'badread', 'key') return 1", "0")
	r.awaitLoaded()
	c.Expect(`[+OK :0]`, "EVAL", "return {redis.call('select', 2), redis.call('dbsize')}", "0")
	c.Must("SET", "later", "value")
	r.afterPowerCut(0).connect().Expect(`[:1 +OK :0]`, "EVAL",
		"return {redis.call('dbsize'), redis.call('select', 2), redis.call('dbsize')}", "0")
}

func TestAPanicEndsABusyScript(t *testing.T) {
	r := start(t, setup{flags: []string{"--busy-reply-threshold", "1"}})
	c := r.connect()
	c.Expect(internalError("eval", "had no effect"), "EVAL", "for i = 1, 3e6 do end redis.call('badread', 'key')", "0")
	c.Expect("+PONG", "PING")
	c.Expect("-NOTBUSY No scripts in execution right now.", "SCRIPT", "KILL")
}

func TestAScriptCannotWaitForALateReply(t *testing.T) {
	c := start(t, setup{}).connect()
	c.Send("ECHO before\r\n" + harness.Encode("EVAL", "redis.call('set', 'k', 1) return redis.pcall('late')", "0") + "ECHO after\r\n")
	c.ExpectNext(`"before"`)
	if got := c.Receive(); !got.IsError() || !strings.Contains(got.Text, "from script") {
		t.Errorf("got %s", got)
	}
	c.ExpectNext(`"after"`)
}

// A batch may begin while a script is busy, and get its locks only afterwards.
func TestExpiryResumesWithinABatch(t *testing.T) {
	r := start(t, setup{})
	w := newWorker(r.Engine)
	r.ChangeStanding(func(s *Standing) { s.busy = errStopping })
	if w.readSettings(); w.Keys.Expiry != keyspace.HideExpired {
		t.Error("keys may expire while a script is busy")
	}
	r.ChangeStanding(func(s *Standing) { s.busy = nil })
	w.hold(r.space.AllStripes())
	defer w.hold(0)
	if w.Keys.Expiry != keyspace.DeleteExpired {
		t.Error("a write would build on a hidden key")
	}
}

func TestAFunctionThatBecameAWriterRespectsAPause(t *testing.T) {
	r := start(t, setup{})
	c, admin := r.connect(), r.connect()
	admin.Must("FUNCTION", "LOAD", "#!lua name=l\nredis.register_function{function_name = 'f', callback = function() end, flags = {'no-writes'}}")
	c.Pipeline([][]string{{"MULTI"}, {"FCALL", "f", "0"}})
	admin.Must("FUNCTION", "LOAD", "REPLACE", "#!lua name=l\nredis.register_function('f', function() redis.call('set', 'k', 1) end)")
	admin.Must("CLIENT", "PAUSE", "100000", "WRITE")
	if got := c.Must("EXEC").Items[0]; !strings.HasPrefix(got.Text, "ERR Writes are paused") {
		t.Errorf("got %s", got)
	}
	admin.Expect("nil", "GET", "k")
}
