package lua_test

import (
	"testing"

	"redoubt/internal/lua"
	"redoubt/test/harness"
)

const rateLimiter = `local n=redis.call('INCR',KEYS[1]) if n==1 then redis.call('PEXPIRE',KEYS[1],60000) end return n`

// workloads also run in Redis as they are, for comparison.
var workloads = []struct{ name, source string }{
	{"Calls", `local function fib(n) if n < 2 then return n end return fib(n-1) + fib(n-2) end return fib(24)`},
	{"Arithmetic", `local s = 0 for i = 1, 300000 do s = (s + i * 3) % 1000003 end return s`},
	{"Sieve", `local t, n = {}, 0 for i = 1, 60000 do t[i] = true end
		for i = 2, #t do if t[i] then n = n + 1 for j = i * 2, #t, i do t[j] = false end end end return n`},
	{"Methods", `local class = {} class.__index = class function class:move(d) self.x = self.x + d self.y = self.y - d end
		local p = setmetatable({x = 0, y = 0}, class) for i = 1, 60000 do p:move(i) end return p.x`},
	{"Natives", `local n = 0 for i = 1, 60000 do if type(i) == 'number' then n = n + tonumber('12') end end return n`},
	{"Iteration", `local t, n = {}, 0 for i = 1, 100 do t[i] = i t['k' .. i] = i end
		for _ = 1, 400 do for _, v in pairs(t) do n = n + v end for _, v in ipairs(t) do n = n + v end end return n`},
	{"Strings", `local t = {} for i = 1, 20000 do local k = 'key:' .. i % 500 t[k] = (t[k] or 0) + 1 end return t['key:1']`},
	{"Garbage", `local n = 0 for i = 1, 20000 do local t = {i, x = i} n = n + (function() return t.x end)() end return n`},
	{"Coroutines", `local f, n = coroutine.wrap(function() while true do coroutine.yield(1) end end), 0
		for _ = 1, 30000 do n = n + f() end return n`},
}

// prepare returns a function that runs a script as a server would.
func prepare(t testing.TB, source string) func() {
	t.Helper()
	l := lua.NewState()
	redis, keys := l.NewTable(0, 0), l.NewTable(1, 0)
	redis.Register("call", func(l *lua.State) int { return l.Return(lua.Int(len(l.CheckString(1)))) })
	keys.SetInt(1, lua.String("key"))
	l.Globals().SetString("redis", redis.Value())
	l.Globals().SetString("KEYS", keys.Value())
	script, handler := load(t, l, source), l.NewFunction(func(*lua.State) int { return 1 }).Value()
	l.SetMemoryLimit(64 << 20)
	l.SetHook(100_000, func() error { return nil })
	return func() {
		l.Push(script)
		if err := l.PCall(0, 1, handler); err != nil {
			t.Fatal(err)
		}
		l.Pop()
	}
}

func TestCommonScriptsAllocateNothing(t *testing.T) {
	for _, source := range []string{
		rateLimiter,
		`local n = 0 for k, v in pairs(KEYS) do n = n + #v + select('#', pcall(type, k)) end return n`,
	} {
		if n := testing.AllocsPerRun(10, prepare(t, source)); n != 0 {
			t.Errorf("%v allocations in %s", n, source)
		}
	}
}

func TestASmallTableAllocatesOnlyItsLastSize(t *testing.T) {
	const source = `local t = {} for i = 1, 16 do t[i] = i end t.a, t.b, t.c, t.d, t.e = 1, 2, 3, 4, 5`
	if n := testing.AllocsPerRun(10, prepare(t, source)); n != 3 {
		t.Errorf("%v allocations for a table, its array and its nodes", n)
	}
}

func BenchmarkRateLimiter(b *testing.B) {
	for script := prepare(b, rateLimiter); b.Loop(); {
		script()
	}
}

func BenchmarkWorkloads(b *testing.B) {
	for _, w := range workloads {
		b.Run(w.name, func(b *testing.B) {
			for script := prepare(b, w.source); b.Loop(); {
				script()
			}
		})
	}
}

func BenchmarkCompile(b *testing.B) {
	l, source := lua.NewState(), readFile(b, "testdata/driver.lua")
	b.SetBytes(int64(len(source)))
	for b.Loop() {
		_, err := l.Compile(source, "=t")
		harness.Check(b, err)
	}
}
