package lua_test

import (
	"errors"
	"runtime"
	"strings"
	"testing"

	"redoubt/internal/lua"
	"redoubt/test/harness"
)

func expectUsable(t *testing.T, l *lua.State) {
	t.Helper()
	v, err := run(t, l, `return coroutine.running() or coroutine.wrap(function() coroutine.yield(7) end)()`)
	if !lua.RawEqual(v, lua.Int(7)) || l.Top() != 0 {
		t.Fatalf("the next script gave a %v and %v, and left %d values", v.Type(), err, l.Top())
	}
}

func TestNoScriptOutlivesAnInterrupt(t *testing.T) {
	for _, source := range []string{
		`while true do end`,
		`repeat until false`,
		`for i = 1, 1/0 do end`,
		`for _ in type, 1 do end`,
		`local function f() return f() end f()`,
		`local function f(n) if n > 0 then f(n - 1) f(n - 1) end end f(99)`,
		`pcall(spin) survived = true`,
		`xpcall(spin, function() survived = true end) survived = true`,
		`xpcall(error, spin) survived = true`,
		`coroutine.resume(coroutine.create(function() pcall(coroutine.wrap(spin)) end)) survived = true`,
		`load(spin) survived = true`,
		`local t = setmetatable({}, {__index = spin}) survived = pcall(function() return t.x end)`,
		`local s = 'f() ' for i = 1, 15 do s = s .. s end loadstring(s) survived = true`,
	} {
		l := lua.NewState()
		_, err := run(t, l, `function spin() while true do end end`)
		harness.Check(t, err)
		calls := 0
		l.SetHook(10_000, func() error {
			if calls++; calls == 10 { // only once, so that a script that caught it would go on
				return errTooLong
			}
			return nil
		})
		if _, err := run(t, l, source); !errors.Is(err, errTooLong) || l.Globals().GetString("survived").Truthy() {
			t.Errorf("%s ended with %v", source, err)
		}
		expectUsable(t, l)
	}
}

// Each of these is a few instructions that take long.
func TestSlowInstructionsCountAsWork(t *testing.T) {
	l := lua.NewState()
	_, err := run(t, l, `
		long = '1' for i = 1, 17 do long = long .. long end
		twin, flooded, emptied = long .. '', {}, {}
		for i = 1, 2000 do
			flooded[2^52 + i * (2^32 - 1) + 2^31] = true -- the halves of each have the same sum
			emptied[i] = true
		end
		for i = 1, 2000 do emptied[i] = nil end`)
	harness.Check(t, err)
	for _, expression := range []string{
		`long == twin`, `long < twin`, `long .. 'x'`, `long + 1`, `flooded[long]`,
		`flooded[2^52 + 2^31]`, `next(emptied)`, `unpack(emptied, 1, 2000)`, `gcinfo()`,
	} {
		script := load(t, l, `local x = `+expression)
		l.SetHook(1000, func() error { return errTooLong })
		l.Push(script)
		if err := l.PCall(0, 0, lua.Nil); !errors.Is(err, errTooLong) {
			t.Errorf("%s ended with %v", expression, err)
		}
		l.SetHook(0, nil)
	}
}

const memoryLimit = 2 << 20

func heapInUse() int {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return int(stats.HeapAlloc)
}

func TestMemoryBombsStopNearTheLimit(t *testing.T) {
	const fill = `local t, big = {}, 'x' for i = 1, 12 do big = big .. big end for i = 1, 1/0 do `
	for _, bomb := range []string{
		`local s = 'x' while true do s = s .. s end`,
		`local t while true do t = {t} end`,
		`local f while true do local g = f f = function() return g end end`,
		`local function f(...) return 1 + f(1, ...) end f()`,
		fill + `t[i] = i end`,
		fill + `t[-i] = big .. i end`,
		fill + `t['k' .. i] = i end`,
		fill + `t = setmetatable({}, {t, big .. i}) end`,
		fill + `t[i] = coroutine.wrap(function() end) end`,
		fill + `t[i] = loadstring('return "' .. big .. '"') end`,
		fill + `t[i] = coroutine.wrap(function() local s, n = big .. i, 0 coroutine.yield(function() return n end) end)() end`,
		`local function f() local n = 0 assert(load(function() n = n + 1 return n < 9000 and '--345678901234567890' or f() end)) end f()`,
		`local s = 'f() ' for i = 1, 17 do s = s .. s end assert(loadstring(s))`,
	} {
		l := lua.NewState()
		l.SetMemoryLimit(memoryLimit)
		before, grown := heapInUse(), 0
		script := load(t, l, bomb)
		// A bare call leaves the stack as it was when the bomb went off.
		err := l.Protect(func() {
			defer func() { grown = heapInUse() - before }()
			l.Call1(script)
		})
		if err == nil || !strings.HasSuffix(err.Error(), "not enough memory") || grown > memoryLimit*3/2 {
			t.Errorf("%s ended with %v, holding %d bytes", bomb, err, grown)
		}
		if kept := heapInUse() - before; kept > memoryLimit/16 {
			t.Errorf("%s left %d bytes", bomb, kept)
		}
		expectUsable(t, l)
	}
}

func TestGarbageNearTheLimitNeitherFailsNorCrawls(t *testing.T) {
	const script = `
		local kept, shared = {}, 'x'
		for i = 1, 16 do shared = shared .. shared end
		for i = 1, 1000 do kept[i] = shared end
		while gcinfo() < 2020 do for i = 1, 100 do kept = {kept} end end
		start()
		for i = 1, 100000 do local t = {i, 'k' .. i} end`
	work := func(limit int) (hooks int) {
		l := lua.NewState()
		l.SetMemoryLimit(limit)
		l.SetHook(1000, func() error { hooks++; return nil })
		l.Globals().Register("start", func(*lua.State) int { hooks = 0; return 0 })
		_, err := run(t, l, script)
		harness.Check(t, err)
		return hooks
	}
	// Every measurement is enough work for one call of the hook.
	if bounded, free := work(memoryLimit), work(0); bounded > free+100 {
		t.Errorf("%d calls of the hook near the limit, against %d without one", bounded, free)
	}
}

func TestScriptsCanRecoverFromLackOfMemory(t *testing.T) {
	l := lua.NewState()
	l.SetMemoryLimit(memoryLimit)
	v, err := run(t, l, `
		local _, problem = xpcall(function() local t while true do t = {t} end end, function() return 'handled' end)
		local t = {} for i = 1, 30000 do t[i] = i end
		return problem`)
	if v.Text() != "not enough memory" {
		t.Errorf("got %q, %v", v.Text(), err)
	}
}

func TestNestingIsRefusedAndLengthIsNot(t *testing.T) {
	const n = 20_000
	l := lua.NewState()
	for _, part := range []string{"(", "{", "-", "not ", "a^", "a..", "a[", "f(", "function() return "} {
		_, err := l.Compile("return "+strings.Repeat(part+" ", n), "=t")
		if err == nil || err.Error() != "t:1: chunk has too many syntax levels" {
			t.Errorf("%q: %v", part, err)
		}
	}
	for _, part := range []string{"+a", "<a", " and a", " or a and a", ".a", "()", ":a()", "[a]", " then elseif a"} {
		_, err := l.Compile("if a"+strings.Repeat(part, n)+" then end", "=t")
		if err != nil {
			t.Errorf("%q: %v", part, err)
		}
	}
}

func TestARunGivesBackItsStack(t *testing.T) {
	l := lua.NewState()
	before := l.MemoryInUse()
	if _, err := run(t, l, `local function f() f() end f()`); err == nil || err.Error() != "t:1: stack overflow" {
		t.Errorf("got %v", err)
	}
	if kept := l.MemoryInUse() - before; kept > 32<<10 {
		t.Errorf("kept %d bytes", kept)
	}
}
