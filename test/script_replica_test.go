package test

import (
	"strings"
	"testing"
	"time"

	"redoubt/test/harness"
)

const flaggedLibrary = `#!lua name=flagged
local function register(name, flags, ...)
	local command, key, value = ...
	redis.register_function{function_name = name, flags = flags, callback = function()
		if value then return redis.call(command, key, value) end
		return redis.call(command, key)
	end}
end
register('read', {'no-writes'}, 'GET', 'k')
register('undeclared_read', {}, 'GET', 'k')
register('write', {}, 'SET', 'k', 'written')
register('lying_write', {'no-writes'}, 'SET', 'k', 'written')
register('stale_echo', {'no-writes', 'allow-stale'}, 'ECHO', 'here')
register('stale_read', {'no-writes', 'allow-stale'}, 'GET', 'k')`

// expectOutcomes runs each script, or each function that is named after "FCALL ".
func expectOutcomes(t *testing.T, c *harness.Client, wants map[string]string) {
	t.Helper()
	for program, want := range wants {
		request := []string{"EVAL", program, "0"}
		if strings.HasPrefix(program, "FCALL") {
			request = append(strings.Fields(program), "0")
		}
		if got := c.Do(request...).String(); !strings.HasPrefix(got, want) {
			t.Errorf("%s\n got %s\nwant %s", program, got, want)
		}
	}
}

func TestScriptsOnAReplica(t *testing.T) {
	t.Parallel()
	const (
		get, set = "return redis.call('GET', 'k')", "return redis.call('SET', 'k', 'written')"
		noWrites = "-ERR Write commands are not allowed from read-only scripts."
		isStale  = "-ERR Can not execute the command on a stale replica"
	)
	primary, replica := startEmptyPair(t, "--replica-serve-stale-data", "no")
	primary.Do("SET", "k", "v")
	primary.Connect().Must("FUNCTION", "LOAD", flaggedLibrary)
	replica.CatchUpWith(primary)
	c := replica.Connect()
	expectOutcomes(t, c, map[string]string{
		get: `"v"`, "#!lua flags=no-writes\n" + get: `"v"`, "FCALL read": `"v"`, "FCALL_RO read": `"v"`,
		set: "-READONLY", "#!lua\n" + get: "-READONLY", "FCALL write": "-READONLY", "FCALL undeclared_read": "-READONLY",
		"#!lua flags=no-writes\n" + set: noWrites, "FCALL lying_write": noWrites,
	})
	c.Expect(readOnly, "FUNCTION", "DELETE", "flagged")
	c.Expect(`"v"`, "GET", "k")

	primary.Kill()
	replica.AwaitInfo("master_link_status", "down")
	expectOutcomes(t, c, map[string]string{
		"return 1": "-MASTERDOWN", "#!lua flags=no-writes\nreturn 1": "-MASTERDOWN", "FCALL read": "-MASTERDOWN",
		"#!lua flags=no-writes,allow-stale\nreturn 1": ":1", "FCALL stale_echo": `"here"`,
		"#!lua flags=no-writes,allow-stale\n" + get: isStale, "FCALL stale_read": isStale,
	})
}

func TestAScriptsEffectsAreTheSameInMemoryLogAndReplica(t *testing.T) {
	t.Parallel()
	harness.RedoubtOnly(t)
	const script = `for i = 1, 50 do redis.call('SADD', 'set', math.random(1e9)) end
		redis.call('RPUSH', 'popped', unpack(redis.call('SPOP', 'set', 7)))
		redis.call('XADD', 'stream', '*', 'clock', os.clock())
		redis.call('SELECT', 3)
		redis.call('INCRBYFLOAT', 'float', math.random())
		redis.call('SET', 'longer than a client may send', ('x'):rep(2^20 + 1), 'EX', 1000)
		redis.pcall('INCR', 'float')
		redis.set_repl(redis.REPL_NONE)
		redis.call('INCR', 'after set_repl')
		error('at the end')`
	primary, replica := startEmptyPair(t, "--proto-max-bulk-len", "1mb")
	c := primary.Connect()
	expectErrorWith(t, c.Do("EVAL", script, "0"), "at the end")
	c.Must("FUNCTION", "LOAD", libraryOf(script))
	c.Pipeline([][]string{{"MULTI"}, {"FCALL", "f", "0"}, {"RPUSH", "popped", "last"}, {"EXEC"}})
	c.Expect(":15", "LLEN", "popped")
	replica.ExpectCopyOf(primary, "after the scripts")
	primary.ExpectSyncs(1, 0)
	inMemory := primary.Dataset()
	primary.Crash().ExpectDataset(inMemory, "after a crash")
}

func TestThePrimarysWritesWaitForAReplicasLongFunction(t *testing.T) {
	t.Parallel()
	harness.RedoubtOnly(t)
	watchful := `#!lua name=lib
		redis.register_function{function_name = 'f', flags = {'no-writes'}, callback = function()` +
		spinFor(time.Second) + `return redis.call('EXISTS', 'k') end}`
	primary, replica := startEmptyPair(t, quickToBeBusy...)
	primary.Do("FUNCTION", "LOAD", watchful)
	replica.CatchUpWith(primary)
	runner, c := replica.Connect(), replica.Connect()
	runner.Send(harness.Encode("FCALL", "f", "0"))
	awaitBusy(t, c)
	primary.Do("SET", "k", "v")
	primary.Do("FUNCTION", "LOAD", "REPLACE", libraryOf("return 1"))
	runner.ExpectNext(":0")
	replica.ExpectCopyOf(primary, "after the function")
	c.Expect(readOnly, "FCALL", "f", "0") // its replacement lacks no-writes
}
