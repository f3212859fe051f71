package script

import (
	"errors"
	"strings"
	"testing"
	"time"

	cmd "redoubt/internal/command"
)

func TestRepliesPassThroughLua(t *testing.T) {
	r := newRig(t)
	for _, test := range []struct{ given, inRESP3, inRESP2 string }{
		{"#t", "#t", ":1"},
		{"#f", "#f", ":0"},
		{"_", "_", "$-1"},
		{"*-1", "#f", ":0"},
		{",-inf", ",-inf", "$4 -inf"},
		{"(123456789012345678901", "(123456789012345678901", "$21 123456789012345678901"},
		{"=6 mkd:hi", "=6 mkd:hi", "$2 hi"},
		{"%1 +a ~1 :-5", "%1 +a ~1 :-5", "*2 +a *1 :-5"},
		{"*2 |1 +ttl *1 :3 $1 a :2", "*2 $1 a :2", "*2 $1 a :2"},
	} {
		for resp3, want := range map[bool]string{true: test.inRESP3, false: test.inRESP2} {
			r.context.Reply.RESP3 = resp3
			given := strings.ReplaceAll(test.given+" ", " ", "\r\n")
			if got := r.do("eval", "redis.setresp(3) return redis.call('read', ARGV[1])", "0", given); got != want {
				t.Errorf("%s became %s, want %s", test.given, got, want)
			}
		}
	}
}

func TestAReplyNestsAsDeepAsInRedis(t *testing.T) {
	r := newRig(t)
	const tooDeep = "-ERR reached lua stack limit"
	r.expect(strings.Repeat("*1 ", 7995)+tooDeep, "eval", "local t = {} t[1] = t return t", "0")
	r.expect(strings.Repeat("*1 ", 2665)+tooDeep, "eval", "local t = {} t.set = {[t] = 1} return t", "0")
}

func TestALargeReplyIsNotTakenForRepeats(t *testing.T) {
	r := newRig(t)
	r.restrictions.MaxBytes = 1 << 30
	r.expect("*1100 *4000 :1", "eval", "local t, row = {}, {} for i = 1, 4000 do row[i] = 1 end for i = 1, 1100 do t[i] = {unpack(row)} end return t", "0")
}

func TestOneScriptCannotChangeWhatAnotherSees(t *testing.T) {
	// The walk writes to every table that it can reach, and counts those that let it.
	const vandal = `local seen, writable = {[KEYS] = true, [ARGV] = true}, 0
		local function visit(v)
			if type(v) == 'table' and not seen[v] then
				seen[v] = true
				if pcall(rawset, v, 'mark', 1) or pcall(setmetatable, v, {}) then writable = writable + 1 end
				for _, inner in pairs(v) do visit(inner) end
				visit(getmetatable(v))
			end
		end
		visit(_G)
		for _, v in ipairs{'', 1, true, pcall, cjson.null, coroutine.create(function() end)} do visit(getmetatable(v)) end
		cjson.encode_number_precision(2) math.randomseed(1) redis.setresp(3) collectgarbage('setpause', 1)
		KEYS.mark = 1 setmetatable(ARGV, {__index = function() return 1 end})
		return {writable, seen[string] and seen[redis] and 1}`
	const witness = `local drawn = math.random() math.randomseed(1)
		return table.concat({cjson.encode(1.2345), tostring(drawn == math.random()), tostring(KEYS.mark or ARGV.mark), collectgarbage('setpause', 200)}, ',')`
	const undisturbed = "$20 1.2345,false,nil,200"
	r := newRig(t)
	r.expect("*2 :0 :1", "eval", vandal, "0")
	r.expect(undisturbed, "eval", witness, "0")
	r.expect("$-1", "eval", "return false", "0")

	r.do("function", "load", libraryOf("vandal", "", vandal))
	r.do("function", "load", libraryOf("witness", "", witness))
	r.expect("*2 :0 :1", "fcall", "vandal", "0")
	r.expect(undisturbed, "fcall", "witness", "0")
}

func TestAFunctionMayKeepItsArguments(t *testing.T) {
	r := newRig(t)
	r.do("function", "load", libraryOf("keep", "local first", "first = first or ARGV return first"))
	r.expect("*1 $1 a", "fcall", "keep", "0", "a")
	r.expect("*1 $1 a", "fcall", "keep", "0", "b")
}

func TestRestrictions(t *testing.T) {
	const reads, writes, status = "return redis.call('read', ':1\\r\\n')", "return redis.call('write', ':1\\r\\n')", "return redis.call('status', ':1\\r\\n')"
	readOnly, full, stale := Restrictions{Write: cmd.Error("READONLY here")}, Restrictions{Full: true}, Restrictions{Stale: true}
	for _, test := range []struct {
		Restrictions
		script, want string
	}{
		{readOnly, reads, ":1"},
		{readOnly, writes, "-READONLY here script: "},
		{readOnly, "#!lua\n" + reads, "-READONLY here"},
		{readOnly, "#!lua flags=no-writes\n" + reads, ":1"},
		{full, writes, "-OOM command not allowed"},
		{full, "#!lua\n" + reads, "-OOM allow-oom flag is not set"},
		{full, "#!lua flags=allow-oom\n" + writes, ":1"},
		{stale, status, "-MASTERDOWN Link with MASTER is down and"},
		{stale, "#!lua flags=no-writes\n" + status, "-MASTERDOWN Link with MASTER is down, "},
		{stale, "#!lua flags=no-writes,allow-stale\n" + status, ":1"},
		{stale, "#!lua flags=no-writes,allow-stale\n" + reads, "-ERR Can not execute the command on a stale replica"},
	} {
		r := newRig(t)
		test.MaxBytes = r.restrictions.MaxBytes
		r.restrictions = test.Restrictions
		r.expect(test.want, "eval", test.script, "0")
	}
}

func TestTimeInCommandsCountsTowardsTicks(t *testing.T) {
	r, ticks := newRig(t), 0
	r.callTime, r.onTick = 2*time.Millisecond, func() error { ticks++; return nil }
	if r.do("eval", "for i = 1, 10 do redis.call('read', ':1\\r\\n') end", "0"); ticks != 10 {
		t.Errorf("ten slow commands gave %d ticks", ticks)
	}
}

func TestTheRuntimeOutlivesAnInterruption(t *testing.T) {
	r := newRig(t)
	const spin = "cjson.encode_number_precision(2) while ARGV[1] do pcall(coroutine.wrap(function() while true do end end)) end"
	r.do("function", "load", libraryOf("spin", "", spin))
	for _, words := range [][]string{{"eval", spin, "0", "on"}, {"fcall", "spin", "0", "on"}} {
		r.onTick = func() error { return errors.New("ERR stopped") }
		r.expect("-ERR stopped script: ", words...)

		r.onTick = func() error { panic("a bug") }
		func() {
			defer func() {
				if cause := recover(); cause != "a bug" {
					t.Errorf("recovered %v", cause)
				}
			}()
			r.do(words...)
		}()
		r.expect("-NOTBUSY", "script", "kill")
		r.expect("$-1", words[:3]...)
		r.expect("$4 1.25", "eval", "return cjson.encode(1.25)", "0")
	}
}

func TestARunAllocatesOnlyItsStrings(t *testing.T) {
	r := newRig(t)
	args := request("eval", "local n = redis.call('write', ARGV[1]) if n == 1 then redis.call('write', ARGV[1]) end return n", "1", "key", ":1\r\n")
	if allocations := testing.AllocsPerRun(100, func() { r.send(args) }); allocations > 2 || string(r.context.Reply.Bytes) != ":1\r\n" {
		t.Errorf("%v allocations, for the reply %q", allocations, r.context.Reply.Bytes)
	}
}

func TestAnEmptyLoopIsBlamedOnItsLine(t *testing.T) {
	r := newRig(t)
	r.onTick = func() error { return errKilled }
	for script, line := range map[string]string{
		"while true do end": "1", "\n\nwhile true do end": "3", "local a = 1\nrepeat until false": "2",
	} {
		r.expect("-"+string(errKilled)+" script: "+shaOf([]byte(script))+", on @user_script:"+line+".", "eval", script, "0")
	}
}

func TestAWideTableThatHoldsItselfIsRefusedEarly(t *testing.T) {
	r := newRig(t)
	for _, script := range []string{
		"local t = {} for i = 1, 1e5 do t[i] = t end return t",
		"local t, m = {}, {} for i = 1, 2^16 do m[i] = t end t.map = m return t",
	} {
		r.context.Reply.Bytes = nil
		r.expect("-ERR The script's reply is too large", "eval", script, "0")
		if written := cap(r.context.Reply.Bytes); written > 4096 {
			t.Errorf("%s was refused only after %d bytes", script, written)
		}
	}
}

func TestReadingALongNumberCountsTowardsTicks(t *testing.T) {
	r := newRig(t)
	r.onTick = func() error { return errKilled }
	for _, call := range []string{"redis.setresp, long", "redis.set_repl, long", "redis.log, long, 'text'"} {
		r.expect("-ERR Script killed", "eval", "local long = ('1'):rep(1e5) for i = 1, 10 do pcall("+call+") end", "0")
	}
}
