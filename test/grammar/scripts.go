package grammar

import (
	"fmt"
	"maps"
	"strings"

	"redoubt/internal/rdb"
)

// relays run the request in ARGV. They differ in what becomes of its reply and of an error.
var relays = []string{
	"return redis.call(unpack(ARGV))",
	"return redis.pcall(unpack(ARGV))",
	"redis.setresp(3) return {redis.pcall(unpack(ARGV))}",
	"return {pcall(redis.call, unpack(ARGV))}",
	"redis.call('select', 1) return redis.call(unpack(ARGV))",
	"#!lua\nreturn {redis.call(unpack(ARGV)), redis.call(unpack(ARGV))}",
	"#!lua flags=no-writes\nreturn redis.call(unpack(ARGV))",
}

// mover may fail after it has written.
const mover = "local item = redis.call('rpop', KEYS[1]) return redis.call('lpush', KEYS[2], item)"

func init() {
	maps.Copy(familyWords, map[string]func(*Generator) []string{
		"relay":        func(g *Generator) []string { return []string{pick(g, relays...)} },
		"mover":        func(*Generator) []string { return []string{mover} },
		"scripted":     (*Generator).scripted,
		"functionname": func(g *Generator) []string { return []string{pick(g, "f", "F", "g", "h")} },
		"libraryname":  func(g *Generator) []string { return []string{g.libraryName()} },
		"library":      func(g *Generator) []string { return []string{g.library()} },
		"librarydump": func(g *Generator) []string {
			return []string{string(rdb.AppendLibrariesPayload(nil, [][]byte{[]byte(g.library())}))}
		},
	})
}

func (g *Generator) libraryName() string { return pick(g, "one", "two", "three") }

func (g *Generator) library() string {
	return fmt.Sprintf("#!lua name=%s\nredis.register_function{function_name = '%s', flags = {%s}, callback = function(_, ARGV) %s end}",
		g.libraryName(), pick(g, "f", "g", "h"), pick(g, "", "", "'no-writes'"), pick(g, relays[:5]...))
}

// scripted is a request whose reply depends on neither order, chance nor the clock.
func (g *Generator) scripted() (args []string) {
	request := pick(g, "GET string", "SET string member", "APPEND string member", "INCR string", "MGET string key", "DEL key", "TYPE key",
		"RENAME twokeys", "PEXPIREAT key unixmillis", "RPUSH list member member", "LPOP list", "LRANGE list 0 -1", "BLPOP list 0",
		"HSET hash member member", "HMGET hash member member", "SADD set member", "SMISMEMBER set member member", "SORT list BY NOSORT",
		"ZADD zset score member", "ZSCORE zset member", "ZRANGE zset 0 -1 WITHSCORES", "ZPOPMIN zset")
	for _, word := range strings.Fields(request) {
		args = append(args, g.words(word)...)
	}
	return args
}
