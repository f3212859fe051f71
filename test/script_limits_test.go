package test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"redoubt/test/harness"
)

func TestBombsEndInAnError(t *testing.T) {
	t.Parallel()
	harness.RedoubtOnly(t)
	const (
		noMemory = "OOM not enough memory for the script: script-max-memory allows 8388608 bytes"
		tooLarge = "reply is too large"
		tooMuch  = "has written more than"
	)
	c := harness.Start(t, "--script-max-memory", "8mb", "--appendfsync", "no").Connect()
	c.Must("SET", "large", strings.Repeat("x", 100_000))
	for script, want := range map[string]string{
		"local s = 'x' while true do s = s .. s end":                                               noMemory,
		"return ('x'):rep(2^30)":                                                                   noMemory,
		"local t = {} for i = 1, 1e9 do t[i] = i end":                                              noMemory,
		"for i = 1, 1e9 do ARGV[i] = {} KEYS[i % 100] = i end":                                     noMemory,
		"local f while true do local g = f f = function() return g end end":                        noMemory,
		"local t = {} for i = 1, 1e9 do t[i] = coroutine.create(function() end) end":               noMemory,
		"local t = {} for i = 1, 1e9 do t[i] = redis.call('get', 'large') end":                     noMemory,
		"local t, s = {}, ('x'):rep(1e6) for i = 1, 7000 do t[i] = s end redis.call(unpack(t))":    noMemory,
		"local t, s = {}, ('x'):rep(1e6) for i = 1, 7000 do t[i] = s end redis.log(0, unpack(t))":  noMemory,
		"local t = {} for i = 1, 40 do t = {t, t} end return cjson.encode(t)":                      noMemory,
		"local t = {} for i = 1, 40 do t = {t, t} end return t":                                    tooLarge,
		"local t = {} t.map = {[t] = t} return t":                                                  tooLarge,
		"local t, s = {}, ('x'):rep(1e6) for i = 1, 1e5 do t[i] = s end return t":                  tooLarge,
		"local t, e = {}, {err = ('\\n'):rep(1e6)} for i = 1, 1e5 do t[i] = e end return t":        tooLarge,
		"local s = ('x'):rep(1e5) while true do redis.call('set', 'k', s) end":                     tooMuch,
		"local s = ('x'):rep(1e5) while true do redis.call('publish', 'c', s) end":                 tooMuch,
		"local function f() return 1 + f() end f()":                                                "stack overflow",
		"local function f() string.gsub('a', 'a', f) end f()":                                      "stack overflow",
		"local t = setmetatable({}, {__index = function(t, k) return t[k] .. k end}) return t.key": "stack overflow",
		"return " + strings.Repeat("(", 100_000):                                                   "too many syntax levels",
	} {
		expectErrorWith(t, c.Do("EVAL", script, "0"), want)
		if loaded := c.Do("FUNCTION", "LOAD", "REPLACE", libraryOf(script)); loaded.IsError() {
			expectErrorWith(t, loaded, want)
		} else {
			expectErrorWith(t, c.Do("FCALL", "f", "0"), want)
		}
		c.Expect(":2000000", "EVAL", "return #('x'):rep(2e6)", "0")
	}
	expectErrorWith(t, c.Do("FUNCTION", "LOAD", "#!lua name=bomb\nlocal s = 'x' while true do s = s .. s end"), noMemory)
	if held := c.InfoInt("used_memory_vm_total"); held > 1<<20 {
		t.Errorf("the interpreters still hold %d bytes", held)
	}
}

func TestEndlessWritesEndWithoutALogToo(t *testing.T) {
	t.Parallel()
	harness.RedoubtOnly(t)
	c := harness.Start(t, "--script-max-memory", "1mb", "--appendonly", "no").Connect()
	expectErrorWith(t, c.Do("EVAL", "for i = 1, 1e12 do redis.call('set', i, i) end", "0"), "has written more than")
	c.Expect("+OK", "EVAL", "return redis.call('set', 'k', 1)", "0")
}

func TestARepeatedTableIsRefusedUnderTheDefaultLimit(t *testing.T) {
	t.Parallel()
	harness.RedoubtOnly(t)
	c := harness.Start(t).Connect()
	expectErrorWith(t, c.Do("EVAL", "local t = {} for i = 1, 40 do t = {t, t} end return t", "0"), "reply is too large")
	c.Expect(`[[[] []] [[] []]]`, "EVAL", "local t = {} for i = 1, 2 do t = {t, t} end return t", "0")
}

// Redis 7.2 sends some of these line breaks, and dies of an error table without a message.
func TestAScriptCannotForgeAReply(t *testing.T) {
	t.Parallel()
	harness.RedoubtOnly(t)
	server := harness.Start(t)
	c := server.Connect()
	for script, want := range map[string]string{
		`error('a\r\n+forged')`:                    "a  +forged script: ",
		`error({err = 'A\r\n+forged'})`:            "A  +forged script: ",
		`loadstring('error(1)', 'a\n+forged')()`:   "on a +forged:1.",
		"#!lua flags=\"a\\r\\n+forged\"\nreturn 1": "shebang: a  +forged",
		`error({})`:    "ERR unknown error script: ",
		`error(redis)`: "ERR unknown error script: ",
	} {
		expectErrorWith(t, c.Do("EVAL", script, "0"), want)
		c.Expect("+PONG", "PING")
	}
	c.Must("EVAL", `redis.log(redis.LOG_WARNING, 'first', 2, '\nforged')`, "0")
	expectMentions(t, server.Output(), `level=WARN msg="A script says" text="first 2 \nforged"`)
}

func TestScriptsCannotFloodErrorStatistics(t *testing.T) {
	t.Parallel()
	harness.RedoubtOnly(t)
	c := harness.Start(t).Connect()
	c.Must("EVAL", "local t = {} for i = 1, 1000 do t[i] = {err = 'CODE' .. i .. ' text'} end return t", "0")
	if lines := strings.Count(c.Must("INFO", "errorstats").Text, "errorstat_CODE"); lines != 128 {
		t.Errorf("errorstats has %d of the codes", lines)
	}
	if rest := c.Info("errorstat_ERR"); rest != "count=872" {
		t.Errorf("ERR has %s", rest)
	}
}

func TestInfoFollowsWhatScriptsHold(t *testing.T) {
	t.Parallel()
	harness.RedoubtOnly(t)
	c := harness.Start(t).Connect()
	padding := " --" + strings.Repeat("x", 100_000)
	c.Must("EVAL", "return 1"+padding, "0")
	c.Must("SCRIPT", "LOAD", "return 2"+padding)
	c.Must("FUNCTION", "LOAD", "#!lua name=l\nlocal s = ('x'):rep(1e6) for i = 1, 3 do redis.register_function('f' .. i, function() return s end) end"+padding)
	for field, least := range map[string]int{
		"number_of_cached_scripts": 2, "number_of_libraries": 1, "number_of_functions": 3, "used_memory_scripts_eval": 200_000,
		"used_memory_functions": 100_000, "used_memory_scripts": 300_000, "used_memory_vm_functions": 1_000_000, "used_memory_vm_total": 1_000_000,
	} {
		if got := c.InfoInt(field); got < least || got > least+least/4 {
			t.Errorf("%s is %d, want a little over %d", field, got, least)
		}
	}
	c.Must("SCRIPT", "FLUSH")
	c.Must("FUNCTION", "DELETE", "l")
	if got := fmt.Sprint(c.InfoInt("used_memory_scripts")/1000, c.InfoInt("number_of_functions")); got != "0 0" {
		t.Errorf("kilobytes and functions left: %s", got)
	}
}

// Each command that scripts may call is called with the least that its arity allows.
func TestEveryCommandAnswersAScriptAtOnce(t *testing.T) {
	t.Parallel()
	harness.RedoubtOnly(t)
	server := harness.Start(t)
	c := server.Connect()
	for _, name := range commandList(t, c) {
		flags := c.Must("COMMAND", "INFO", name).Items[0].Items[2].Texts()
		reply := c.Must(append([]string{"EVAL", "return {redis.pcall(unpack(ARGV))}", "0"}, shortestRequest(c, name)...)...)
		if refused := strings.Contains(reply.String(), "not allowed from script"); refused != slices.Contains(flags, "noscript") {
			t.Errorf("%s has the flags %v, and a script got %.200s", name, flags, reply)
		}
		c.Expect(`"in step"`, "ECHO", "in step")
	}
}
