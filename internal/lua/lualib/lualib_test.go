package lualib

import (
	"errors"
	"runtime"
	"strings"
	"testing"

	"redoubt/internal/lua"
)

func newState() (*lua.State, *Libraries) {
	l := lua.NewState()
	return l, Open(l)
}

func load(t testing.TB, l *lua.State, source string) lua.Value {
	t.Helper()
	chunk, err := l.Compile(source, "=test")
	if err != nil {
		t.Fatalf("%s: %v", source, err)
	}
	return l.Load(chunk, l.Globals()).Value()
}

// call returns the results as tostring gives them, with spaces between.
func call(l *lua.State, f lua.Value, args ...lua.Value) (string, error) {
	defer l.SetTop(0)
	var results []string
	err := l.Protect(func() {
		l.Push(f)
		for _, arg := range args {
			l.Push(arg)
		}
		l.Call(len(args), lua.MultipleResults)
		for n := 1; n <= l.Top(); n++ {
			results = append(results, l.ToString(l.Arg(n)).Text())
		}
	})
	return strings.Join(results, " "), err
}

func run(t testing.TB, l *lua.State, source string) string {
	t.Helper()
	results, err := call(l, load(t, l, source))
	if err != nil {
		return err.Error()
	}
	return results
}

// The comparison with Redis in test/ goes much further, but needs Redis.
func TestResults(t *testing.T) {
	l, _ := newState()
	for source, want := range map[string]string{
		`return ("hello"):sub(2, -2):upper():reverse(), ("ab"):rep(2), ("A"):byte(), string.char(66)`: "LLE abab 65 B",
		`return ("%5.1f|%-3d|%x|%q"):format(2.25, 7, -1, "a\0")`:                                      `  2.2|7  |ffffffffffffffff|"a\000"`,
		`return ("k:12"):find("(%a):()")`:                                                             "1 2 k 3",
		`return ("a b"):gsub("%a", {a = 1}), ("abc"):gsub("", "-")`:                                   "1 b -a-b-c- 4",
		`local s = "" for w in ("^a^b"):gmatch("^.") do s = s .. w .. "," end return s`:               "^a,^b,",
		`local s = string.dump(function() end) return s:sub(1, 4), (loadstring(s))`:                   "\x1bLua nil",
		`return string.dump(type)`:                                                                    "test:1: unable to dump given function",

		`local t = {3, 1} table.insert(t, 1, 2) table.sort(t) return table.remove(t), table.concat(t, ",")`: "3 1,2",
		`table.sort({1, 2, 3, 4}, function() return true end)`:                                              "test:1: invalid order function for sorting",

		`return math.log10(1000) == 3, math.fmod(-7, 3), math.max(1, 2), math.modf(-1.5)`: "true -1 2 -1 -0.5",
		`math.randomseed(0) return math.random(), math.random(100)`:                       "0.17082803611217 75",
		`return bit.tohex(bit.rol(0x12345678, 8)), bit.bnot(0), bit.band(6, 3)`:           "34567812 -1 2",

		`return cjson.encode(cjson.decode('{"a":[1.5,null,"\\u00e9/"]}'))`: `{"a":[1.5,null,"é\/"]}`,
		`return cjson.decode('[1,]')`:                                      "test:1: Expected value but found T_ARR_END at character 4",
		`return cmsgpack.pack({1, -200}, "a")`:                             "\x92\x01\xd1\xff\x38\xa1a",
		`return cmsgpack.unpack_limit("\1\2\3", 2)`:                        "2 1 2",
		`return struct.unpack(">hBc0", struct.pack(">hBc0", -2, 1, "x"))`:  "-2 x 5",

		`local start = os.clock() repeat until os.clock() > start return start >= 0`: "true",
	} {
		if got := run(t, l, source); got != want {
			t.Errorf("%s\n got %q\nwant %q", source, got, want)
		}
	}
}

func TestResetUndoesSettings(t *testing.T) {
	l, libs := newState()
	const settings = `return cjson.encode_max_depth(), cjson.decode_max_depth(), cjson.encode_number_precision(),
		cjson.encode_keep_buffer(), cjson.encode_invalid_numbers(), cjson.decode_invalid_numbers(), cjson.encode_sparse_array()`
	run(t, l, `cjson.encode_max_depth(1) cjson.decode_max_depth(2) cjson.encode_number_precision(3) cjson.encode_keep_buffer(false)
		cjson.encode_invalid_numbers("null") cjson.decode_invalid_numbers(false) cjson.encode_sparse_array(true, 4, 5)`)
	if got := run(t, l, settings); got != "1 2 3 false null false true 4 5" {
		t.Errorf("before the reset: %s", got)
	}
	libs.Reset()
	if got := run(t, l, settings); got != "1000 1000 14 true false true false 2 10" {
		t.Errorf("after the reset: %s", got)
	}
}

func TestUnseededNumbersNeverRepeat(t *testing.T) {
	drawn := map[string]bool{}
	for range 3 {
		l, libs := newState()
		for range 3 {
			drawn[run(t, l, "return math.random()")] = true
			run(t, l, "math.randomseed(1)")
			libs.Reset()
		}
	}
	if len(drawn) != 9 {
		t.Errorf("nine scripts drew only %v", drawn)
	}
}

func TestReadOnlyTablesStayAsTheyAre(t *testing.T) {
	l, _ := newState()
	run(t, l, "frozen = {3, 1, 2}")
	l.Globals().GetString("frozen").Table().SetReadOnly(true)
	for _, source := range []string{
		"table.insert(frozen, 4)", "table.insert(frozen, 1, 4)", "table.remove(frozen)", "table.remove(frozen, 1)",
		"table.sort(frozen)", "getmetatable('').__index = nil",
	} {
		if got := run(t, l, source); !strings.HasSuffix(got, "Attempt to modify a readonly table") {
			t.Errorf("%s: %s", source, got)
		}
	}
	if got := run(t, l, "return table.concat(frozen)"); got != "312" {
		t.Errorf("the table now holds %s", got)
	}
}

func TestMemoryIsChargedBeforeItIsTaken(t *testing.T) {
	const limit, outOfMemory = 4 << 20, "not enough memory"
	for source, want := range map[string]string{
		`big:rep(1000)`:     outOfMemory,
		`big:rep(2^31 - 1)`: outOfMemory,
		`local t = {} for i = 1, 1000 do t[i] = big end table.concat(t)`:                         outOfMemory,
		`local t = {} for i = 1, 1000 do t[i] = big end ("%s"):rep(1000):format(unpack(t))`:      outOfMemory,
		`local t = {} for i = 1, 1000 do t[i] = big end struct.pack(("s"):rep(1000), unpack(t))`: outOfMemory,
		`big:gsub(".", big)`:                                        outOfMemory,
		`big:gsub(".", function() return big end)`:                  outOfMemory,
		`big:match(("("):rep(32) .. ".*" .. (")"):rep(32))`:         outOfMemory,
		`big:match(("[a]"):rep(300000))`:                            outOfMemory,
		`cjson.encode(bush)`:                                        outOfMemory,
		`cmsgpack.pack(bush)`:                                       outOfMemory,
		`cjson.decode("[" .. ("{},"):rep(300000))`:                  outOfMemory,
		`cmsgpack.unpack("\221\0\255\0\0" .. ("\128"):rep(900000))`: outOfMemory,
		`cmsgpack.unpack(("\221\127\255\255\255"):rep(1000))`:       "test:1: Missing bytes in input.",
		`cmsgpack.unpack("\223\127\255\255\255")`:                   "test:1: Missing bytes in input.",
		`cmsgpack.unpack("\219\127\255\255\255")`:                   "test:1: Missing bytes in input.",
	} {
		l, _ := newState()
		run(t, l, `big = ("x"):rep(500000) bush = {big} for i = 1, 9 do bush = {bush, bush, bush} end`)
		l.SetMemoryLimit(limit)
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		got := run(t, l, source)
		runtime.ReadMemStats(&after)
		if taken := after.TotalAlloc - before.TotalAlloc; got != want || taken > 4*limit {
			t.Errorf("%s took %d bytes, and gave %q", source, taken, got)
		}
	}
}

func TestElementsBeingSortedCountAsMemory(t *testing.T) {
	l, _ := newState()
	l.SetMemoryLimit(4 << 20)
	const source = `local function sort()
		local t = {("x"):rep(1e6), ""}
		table.sort(t, function(a, b) a, b, t[1] = nil sort() end)
	end sort()`
	if got := run(t, l, source); got != "not enough memory" {
		t.Errorf("ended with %.100s", got)
	}
}

func TestDecodedKeysAreNeverConfused(t *testing.T) {
	l, _ := newState()
	const source = `local t, same = {[""] = 0}, 0
		for i = 1, 2000 do t[("k"):rep(i % 40) .. i] = i end
		for _, copy in ipairs{cjson.decode(cjson.encode(t)), cmsgpack.unpack(cmsgpack.pack(t))} do
			for key, v in pairs(copy) do if t[key] == v then same = same + 1 end end
		end
		return same`
	if got := run(t, l, source); got != "4002" {
		t.Errorf("%s entries came back", got)
	}
}

func TestLongCallsCanBeInterrupted(t *testing.T) {
	l, _ := newState()
	run(t, l, `text, list = ("a"):rep(1e6), {} for i = 1, 1e5 do list[i] = i end
		json, packed = cjson.encode(list), cmsgpack.pack(list)
		unclosed, nearMiss, spaces = ("("):rep(1e4), ("a"):rep(1e4) .. "b", (" "):rep(1e6)
		sparse = cjson.new() sparse.encode_sparse_array(false, 0)`)
	stop := errors.New("stop")
	l.SetHook(50_000, func() error { return stop })
	for _, source := range []string{
		`("a"):rep(100):find(("a*"):rep(20) .. "b")`, `("a"):rep(60):match(("a?"):rep(60) .. "b")`, `text:find("a-b")`,
		`unclosed:find("%b()")`, `text:find("(a*)%1b")`, `text:find(nearMiss, 1, true)`, `text:find("%d")`,
		`text:gsub("a", "")`, `text:gmatch("a*b")()`, `text:rep(100)`, `text:upper()`, `("%q"):format(text)`,
		`table.sort(list)`, `table.concat(list)`, `table.insert({}, -2^31, 1)`, `table.remove(list, 1)`, `table.maxn(list)`,
		`table.foreach(list, function() end)`, `table.foreachi(list, function() end)`,
		`cjson.encode(list)`, `sparse.encode({[2^30] = 1})`, `cjson.decode(json)`, `cjson.decode(spaces)`,
		`cmsgpack.pack(list)`, `cmsgpack.unpack(packed)`, `struct.size(spaces)`,
	} {
		if _, err := call(l, load(t, l, "pcall(function() local _ = "+source+" end)")); !errors.Is(err, stop) {
			t.Errorf("%s ended with %v", source, err)
		}
	}
}

func TestNestingEndsInAnError(t *testing.T) {
	l, _ := newState()
	run(t, l, "cjson.encode_max_depth(2^31 - 1) cjson.decode_max_depth(2^31 - 1)")
	for source, want := range map[string]string{
		`local t = {} t[1] = t cjson.encode(t)`: "excessive nesting",
		`cjson.decode(("["):rep(1e7))`:          "too many nested data structures",
		`cjson.decode(('{"":'):rep(1e6))`:       "too many nested data structures",
		`cmsgpack.unpack(("\145"):rep(1e7))`:    "stack overflow",
		`cmsgpack.unpack(("\129"):rep(1e7))`:    "stack overflow",
	} {
		if got := run(t, l, source); !strings.Contains(got, want) {
			t.Errorf("%s: %s", source, got)
		}
	}
}

func BenchmarkQueueScripts(b *testing.B) {
	for name, source := range map[string]string{
		"cjson.encode":    `cjson.encode(job)`,
		"cjson.decode":    `cjson.decode(json)`,
		"cmsgpack.pack":   `cmsgpack.pack(job)`,
		"cmsgpack.unpack": `cmsgpack.unpack(packed)`,
		"format":          `string.format("%s:%d:%.2f", "bull:mail", 1700000000000, 1.5)`,
		"match":           `string.match("bull:mail:12345", "(.*):(%d+)$")`,
		"insert":          `local t = {} for i = 1, 16 do table.insert(t, i) end`,
	} {
		b.Run(name, func(b *testing.B) {
			l, _ := newState()
			run(b, l, `job = {name = "welcome", to = {"a@example.com", "b@example.com"}, opts = {attempts = 3, delay = 1500}, at = 1700000000000}
				json, packed = cjson.encode(job), cmsgpack.pack(job)`)
			if _, err := call(l, load(b, l, "for i = 1, ... do "+source+" end"), lua.Int(b.N)); err != nil {
				b.Fatal(err)
			}
		})
	}
}
