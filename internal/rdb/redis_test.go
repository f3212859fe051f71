package rdb

import (
	"bytes"
	"errors"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"redoubt/internal/types"
)

// realRedis is a connection to a server of the test's own.
type realRedis struct {
	t    *testing.T
	conn *redis.Conn
	dir  string
}

// startRedis starts a server, from dump unless that is nil.
func startRedis(t *testing.T, dump []byte, directives ...string) realRedis {
	t.Helper()
	if _, err := exec.LookPath("redis-server"); err != nil {
		if os.Getenv("CI") != "" {
			t.Fatalf("CI must install Redis: %v", err)
		}
		t.Skipf("this test compares with real Redis: %v", err)
	}
	dir := t.TempDir()
	t.Chdir(dir) // the socket's full path could exceed the system's limit
	if dump != nil {
		check(t, os.WriteFile("dump.rdb", dump, 0o600))
	}
	const socket = "redis.sock"
	server := exec.CommandContext(t.Context(), "redis-server",
		append([]string{"--port", "0", "--unixsocket", socket, "--save", "", "--logfile", "log"}, directives...)...)
	check(t, server.Start())
	t.Cleanup(func() { _ = server.Wait() })

	client := redis.NewClient(&redis.Options{Network: "unix", Addr: socket, Protocol: 2, ReadTimeout: time.Minute})
	t.Cleanup(func() { _ = client.Close() })
	for deadline := time.Now().Add(20 * time.Second); time.Now().Before(deadline); time.Sleep(5 * time.Millisecond) {
		if probe, err := net.Dial("unix", socket); err == nil && probe.Close() == nil && client.Ping(t.Context()).Err() == nil {
			return realRedis{t, client.Conn(), dir}
		}
	}
	log, _ := os.ReadFile("log")
	t.Fatalf("Redis did not start:\n%s", log)
	return realRedis{}
}

func (r realRedis) do(arguments ...string) *redis.Cmd {
	r.t.Helper()
	untyped := make([]any, len(arguments))
	for i, argument := range arguments {
		untyped[i] = argument
	}
	reply := r.conn.Do(r.t.Context(), untyped...)
	check(r.t, reply.Err())
	return reply
}

func (r realRedis) store(e entry) {
	r.do("SELECT", strconv.Itoa(e.db))
	verb := map[types.Kind]string{types.String: "SET", types.List: "RPUSH", types.Set: "SADD", types.Hash: "HSET", types.SortedSet: "ZADD"}[e.kind]
	command := append([]string{verb, e.key}, e.elements...)
	for i := 2; e.kind == types.SortedSet && i < len(command); i += 2 {
		command[i], command[i+1] = command[i+1], command[i]
	}
	r.do(command...)
	if e.expiresAtMs != 0 {
		r.do("PEXPIREAT", e.key, strconv.FormatInt(e.expiresAtMs, 10))
	}
}

func (r realRedis) fetch(db int, key string, kind types.Kind) entry {
	r.do("SELECT", strconv.Itoa(db))
	e := entry{db: db, key: key, kind: kind, expiresAtMs: max(0, r.do("PEXPIRETIME", key).Val().(int64))}
	elements, err := r.do(map[types.Kind][]string{
		types.String:    {"MGET", key},
		types.List:      {"LRANGE", key, "0", "-1"},
		types.Set:       {"SMEMBERS", key},
		types.Hash:      {"HGETALL", key},
		types.SortedSet: {"ZRANGE", key, "0", "-1", "WITHSCORES"},
	}[kind]...).StringSlice()
	check(r.t, err)
	for i := 1; kind == types.SortedSet && i < len(elements); i += 2 {
		elements[i] = formatScore(textScore([]byte(elements[i])))
	}
	e.elements = elements
	return e
}

func (r realRedis) save() *bytes.Reader {
	r.do("SAVE")
	dump, err := os.ReadFile(filepath.Join(r.dir, "dump.rdb"))
	check(r.t, err)
	return bytes.NewReader(dump)
}

func (r realRedis) require(entries []entry) {
	r.t.Helper()
	for _, want := range entries {
		if got := r.fetch(want.db, want.key, want.kind); got.String() != want.String() {
			r.t.Errorf("Redis has %.200q, want %.200q", got, want)
		}
	}
}

func TestRedisLoadsOurs(t *testing.T) {
	entries := randomEntries(1, 150)
	startRedis(t, encode(t, entries)).require(entries)
}

func TestWeLoadRedis(t *testing.T) {
	// Around these lengths, the size that ends a listpack entry widens.
	boundaries := entry{key: "boundaries", kind: types.List}
	for _, length := range []int{125, 126, 16377, 16378, 16379, 1<<21 - 6} {
		boundaries.elements = append(boundaries.elements, strings.Repeat("b", length))
	}
	for i, directives := range [][]string{
		{"--maxmemory-policy", "allkeys-lru"},
		{"--maxmemory-policy", "allkeys-lfu", "--rdbcompression", "no", "--rdbchecksum", "no"},
		{"--list-compress-depth", "1", "--list-max-listpack-size", "9", "--hash-max-listpack-value", "99999", "--zset-max-listpack-value", "99999"},
	} {
		entries := append(randomEntries(uint64(20+i), 100), boundaries)
		server := startRedis(t, nil, directives...)
		for _, e := range entries {
			server.store(e)
		}
		requireEntries(t, server.save(), entries)
	}
}

// The samples are assembled by our own code, so Redis has to vouch for them.
func TestRedisReadsTheSamplesAsWeDo(t *testing.T) {
	var dump string
	var entries []entry
	for name, sample := range samples {
		if name == "hints" { // has an opcode that is newer than Redis 7.2
			continue
		}
		dump += "\xfe" + little(len(entries), 1) + sample.encoded
		entries = append(entries, entry{db: len(entries), key: "k", kind: sample.kind, elements: strings.Fields(sample.want)})
	}
	file := strings.Replace(unsummed(dump), "REDIS0012", Redis72.header(), 1)
	startRedis(t, []byte(file), "--databases", strconv.Itoa(len(entries))).require(entries)
}

func TestRealFunctionsAreRefused(t *testing.T) {
	server := startRedis(t, nil)
	server.do("FUNCTION", "LOAD", "#!lua name=lib\nredis.register_function('f', function() return 1 end)")
	if _, err := decode(server.save()); !errors.Is(err, ErrUnsupported) || !strings.Contains(err.Error(), "function libraries") {
		t.Errorf("got %v, want a refusal of function libraries", err)
	}
}
