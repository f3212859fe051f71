package config

import (
	"crypto/tls"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"redoubt/internal/event"
	"redoubt/internal/types"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// inTempDir moves to a new directory and writes pairs of name and contents there.
func inTempDir(t *testing.T, files ...string) (dir string) {
	t.Helper()
	dir = must(filepath.EvalSymlinks(t.TempDir()))
	t.Chdir(dir)
	for file := range slices.Chunk(files, 2) {
		writeFile(t, file[0], file[1])
	}
	return dir
}

func writeFile(t *testing.T, path, text string) {
	t.Helper()
	succeed(t, os.MkdirAll(filepath.Dir(path), 0o700))
	succeed(t, os.WriteFile(path, []byte(text), 0o600))
}

func succeed(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func load(t *testing.T, args ...string) *Live {
	t.Helper()
	live, err := Load(args)
	succeed(t, err)
	return live
}

// expect checks CONFIG GET against pairs of name and value.
func expect(t *testing.T, live *Live, pairs ...string) {
	t.Helper()
	for pair := range slices.Chunk(pairs, 2) {
		if got := live.Get(pair[0]); !slices.Equal(got, pair) {
			t.Errorf("got %q, want %q", got, pair)
		}
	}
}

func expectError(t *testing.T, err error, part string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), part) {
		t.Errorf("got error %v, want one with %q", err, part)
	}
}

func TestDefaultsAreSafe(t *testing.T) {
	c := Default()
	if !slices.Equal(c.Bind, []Address{{"127.0.0.1", false}, {"::1", true}}) || !c.ProtectedMode ||
		!c.AppendOnly || c.AppendFsync != FsyncAlways || c.Limits != types.DefaultLimits || c.EventLoops < 1 {
		t.Errorf("defaults: %+v", c)
	}
}

func TestEveryFieldIsFilled(t *testing.T) {
	dir := inTempDir(t, "data/keep", "", "redis.conf", `
bind * -::* localhost
port 1
unixsocket r.sock
unixsocketperm 0770
tcp-backlog 2
tcp-keepalive 3
timeout 4
event-loops 5
protected-mode no
requirepass "a \"b\""
maxclients 6
proto-max-bulk-len 2m
client-query-buffer-limit 2GB
databases 7
hash-max-ziplist-entries 8
hash-max-ziplist-value 1k
set-max-intset-entries 9
set-max-listpack-entries 10
set-max-listpack-value 11
zset-max-ziplist-entries 12
zset-max-ziplist-value 1kb
logfile r.log
pidfile /run/r.pid
supervised auto
dir data
dbfilename d.rdb
save 13 14
stop-writes-on-bgsave-error no
appendonly no
appendfsync everysec
appenddirname aofs
aof-load-truncated no
appendfilename a.aof
auto-aof-rewrite-percentage 15
auto-aof-rewrite-min-size 1Mb
loglevel warning
client-output-buffer-limit pubsub 16 17 18
maxmemory-clients 19%
maxmemory 20
maxmemory-policy allkeys-lfu
maxmemory-samples 21
lfu-log-factor 22
lfu-decay-time 23
notify-keyspace-events Ex
tracking-table-max-keys 24
slowlog-log-slower-than 25
slowlog-max-len 26
latency-monitor-threshold 27
latency-tracking no
latency-tracking-info-percentiles 28.5
hll-sparse-max-bytes 29
stream-node-max-bytes 30
stream-node-max-entries 31
aclfile users.acl
acllog-max-len 32
acl-pubsub-default allchannels
enable-protected-configs local
enable-debug-command yes
tls-port 33
tls-cert-file a.crt
tls-key-file a.key
tls-ca-cert-file ca.crt
tls-ca-cert-dir cas
tls-auth-clients optional
tls-protocols TLSv1.2
tls-cluster yes
tls-ciphers ECDHE-RSA-AES128-GCM-SHA256
lua-time-limit 34
script-max-memory 35
slaveof db.example 36
primaryauth secret
masteruser copier
tls-replication yes
tls-client-cert-file b.crt
tls-client-key-file b.key
bind-source-addr 10.0.0.1
slave-read-only no
replica-serve-stale-data no
replica-priority 37
replica-announced no
replica-announce-ip 10.0.0.2
replica-announce-port 38
min-replicas-to-write 39
min-replicas-max-lag 40
repl-ping-replica-period 41
repl-timeout 42
repl-log-size 43
repl-backlog-size 44
shutdown-timeout 45
availability-zone east
cluster-announce-ip 10.0.0.3
cluster-announce-port 49
cluster-announce-tls-port 50
cluster-announce-hostname a.example
cluster-preferred-endpoint-type hostname
cluster-move-rate 51
cluster-replace-after 52
cluster-open-slot-timeout 53
backup-to s3://bucket/prefix
backup-interval 46
backup-log-period 47
backup-retention 48
daemonize yes`)
	got := *load(t, "redis.conf").Current()
	got.texts = nil
	want := Config{
		Bind: []Address{{"0.0.0.0", false}, {"::", true}, {"localhost", false}},
		Port: 1, UnixSocket: dir + "/data/r.sock", UnixSocketPerm: 0o770, TCPBacklog: 2,
		TCPKeepAlive: 3 * time.Second, IdleTimeout: 4 * time.Second, EventLoops: 5,
		RequirePass: `a "b"`, MaxClients: 6, MaxBulkBytes: 2e6, MaxQueryBufferBytes: 2 << 30, Databases: 7,
		ACLFile: dir + "/data/users.acl", ACLLogLength: 32, AllChannelsByDefault: true, ProtectedConfigs: "local", DebugCommand: "yes",
		TLS: TLS{
			Port: 33, CertFile: "a.crt", KeyFile: "a.key", CAFile: "ca.crt", CADir: "cas", ClientCertFile: "b.crt", ClientKeyFile: "b.key", ClientAuth: tls.VerifyClientCertIfGiven,
			InCluster: true,
			Versions:  TLSVersions{tls.VersionTLS12, tls.VersionTLS12}, Ciphers: []uint16{tls.TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256},
		},
		Limits: types.Limits{
			HashEntries: 8, HashValueBytes: 1000, IntegerSetEntries: 9, SetEntries: 10, SetValueBytes: 11,
			SortedSetEntries: 12, SortedSetValueBytes: 1024, SparseHyperLogLogBytes: 29, StreamNodeBytes: 30, StreamNodeEntries: 31,
		},
		OutputLimits:    BufferLimits{Replica: BufferLimit{256 << 20, 64 << 20, time.Minute}, PubSub: BufferLimit{16, 17, 18 * time.Second}},
		MaxClientMemory: Share{Percent: 19}, MaxMemoryBytes: 20, EvictionPolicy: "allkeys-lfu", EvictionSamples: 21, LFULogFactor: 22, LFUDecayMinutes: 23,
		Notifications: event.ByEvent | event.Expired, MaxTrackedKeys: 24,
		SlowLogThreshold: 25 * time.Microsecond, SlowLogLength: 26, LatencyThreshold: 27 * time.Millisecond, LatencyPercentiles: []float64{28.5},
		Dir: dir + "/data", DBFilename: "d.rdb", Save: []SaveRule{{13 * time.Second, 14}},
		AppendFsync: FsyncEverySecond, AppendDirname: "aofs", AppendFilename: "a.aof",
		AutoRewritePercent: 15, AutoRewriteMinBytes: 1 << 20,
		BusyThreshold: 34 * time.Millisecond, MaxScriptMemory: Share{Bytes: 35},
		Group: Group{Name: "mymaster"},
		Cluster: Cluster{
			Shards: -1, Replicas: -1, Zone: "east", Announce: Endpoint{"10.0.0.3", 49}, AnnounceTLSPort: 50, Hostname: "a.example", EndpointType: "hostname",
			MoveBytesPerSecond: 51, ReplaceAfter: 52 * time.Second, OpenSlotTimeout: 53 * time.Second,
		},
		Replication: Replication{
			Primary: Endpoint{"db.example", 36}, User: "copier", Password: "secret", TLS: true, SourceHost: "10.0.0.1",
			Priority: 37, Announce: Endpoint{"10.0.0.2", 38}, MinReplicas: 39, MaxLag: 40 * time.Second, PingPeriod: 41 * time.Second,
			Timeout: 42 * time.Second, RetainedLogBytes: 43, BacklogBytes: 44, ShutdownTimeout: 45 * time.Second,
		},
		Backup:   Backup{"s3://bucket/prefix", 46 * time.Second, 47 * time.Second, 48 * time.Second},
		Alerts:   Alerts{After: 15 * time.Second, Mail: Mail{Security: "starttls"}},
		DNS:      DNS{Zone: "redis.internal."},
		LogLevel: slog.LevelWarn, LogFile: dir + "/data/r.log", PidFile: "/run/r.pid", Daemonize: true, Supervised: true,
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
}

func TestDirectivesThatExcludeEachOther(t *testing.T) {
	for flags, want := range map[string]string{
		"--peers a:1,b:1 --replicaof a 1":                          "peers and replicaof",
		"--sentinel-port 1":                                        "needs peers",
		"--shards 3":                                               "need cluster-enabled",
		"--cluster-enabled yes --shards 0":                         "at least one shard",
		"--cluster-enabled yes --shards 3":                         "need peers",
		"--cluster-enabled yes --replicaof a 1":                    "redoubt import",
		"--cluster-enabled yes --peers a:1,b:1 --sentinel-port 10": "exclude each other",
	} {
		if _, err := Load(strings.Fields(flags)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got error %v, want one with %q", flags, err, want)
		}
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	const clean = "# it's a comment\nport 7000\n\nappendfsync no\nsave 1 2\nsave 3 4\n"
	for name, text := range map[string]string{
		"clean":         clean,
		"CRLF":          strings.ReplaceAll(clean, "\n", "\r\n"),
		"CR":            strings.ReplaceAll(clean, "\n", "\r"),
		"BOM":           byteOrderMark + clean,
		"joined BOMs":   strings.ReplaceAll(clean, "\n", "\n"+byteOrderMark),
		"upper case":    strings.ToUpper(clean),
		"tabs":          strings.ReplaceAll(clean, " ", "\t"),
		"padded":        " " + strings.ReplaceAll(clean, "\n", " \n\t"),
		"unended":       strings.TrimSpace(clean),
		"Latin-1 notes": "# caf\xe9\n" + clean,
	} {
		t.Run(name, func(t *testing.T) {
			inTempDir(t, "redis.conf", text)
			expect(t, load(t, "redis.conf"), "port", "7000", "appendfsync", "no", "save", "1 2 3 4")
		})
	}
}

func TestFlags(t *testing.T) {
	inTempDir(t, "redis.conf", "port 1\nsave 5 6\n")
	for _, test := range []struct{ args, want []string }{
		{[]string{"redis.conf", "--port", "2"}, []string{"port", "2"}},
		{[]string{"--PORT=2", "--timeout 3"}, []string{"port", "2", "timeout", "3"}},
		{[]string{"--bind", "10.0.0.1", "-::1", "--port", "0"}, []string{"bind", "10.0.0.1 -::1", "port", "0"}},
		{[]string{"--bind", "10.0.0.1 ::1"}, []string{"bind", "10.0.0.1 ::1"}},
		{[]string{"redis.conf", "--save", ""}, []string{"save", ""}},
		{[]string{"--save", "--port", "2"}, []string{"save", "", "port", "2"}},
		{[]string{"--save"}, []string{"save", ""}},
		{[]string{"redis.conf", "--save", "1 2", "--save", "3", "4"}, []string{"save", "5 6 1 2 3 4"}},
		{[]string{"--requirepass", `--a "b`}, []string{"requirepass", `--a "b`}},
		{[]string{"--requirepass=a=b c", "--masterauth", "-"}, []string{"requirepass", "a=b c", "masterauth", "-"}},
		{[]string{"--slaveof", "NO", "ONE", "--maxmemory", "0gb"}, []string{"replicaof", "", "maxmemory", "0"}},
	} {
		expect(t, load(t, test.args...), test.want...)
	}
}

func TestStandardInputComesBetweenFileAndFlags(t *testing.T) {
	dir := inTempDir(t, "redis.conf", "port 1\ntimeout 1\nhz 1\n", "input", "port 2\ntimeout 2\n")
	defer func(stdin *os.File) { os.Stdin = stdin }(os.Stdin)
	for _, args := range [][]string{{"redis.conf", "-", "--port", "3"}, {"redis.conf", "--port", "3", "-"}} {
		os.Stdin = must(os.Open("input"))
		live := load(t, args...)
		succeed(t, os.Stdin.Close())
		expect(t, live, "hz", "1", "timeout", "2", "port", "3")
		if live.File() != dir+"/redis.conf" {
			t.Errorf("File() = %q", live.File())
		}
	}
}

func TestBadLines(t *testing.T) {
	inTempDir(t)
	for line, want := range map[string]string{
		"apendonly yes":                           `unknown directive "apendonly"; did you mean "appendonly"?`,
		"prot 1":                                  `did you mean "port"?`,
		"inlcude x":                               `did you mean "include"?`,
		"frobnicate 1":                            `unknown directive "frobnicate"`,
		"port=1":                                  "port: a plain space must separate",
		"port":                                    "port: a value is missing",
		"port 65536":                              "port: argument must be between 0 and 65535",
		"port 1 # web":                            "a comment needs a line of its own",
		"p\x00o\x00":                              "not UTF-8",
		"bind 10.0.0.1,10.0.0.2":                  "value 1 is not an IP address",
		"dir missing":                             "no such file or directory",
		"dir redis.conf":                          "is not a directory",
		"dbfilename ../x":                         "can't be a path",
		"databases 1000000000":                    "between 1 and 1024",
		"unixsocketperm 778":                      "octal",
		"proto-max-bulk-len 1.5gb":                "memory value",
		"maxmemory 17179869184gb":                 "memory value", // wraps to 0
		"include missing.conf":                    "missing.conf: no such file",
		"include redis.conf":                      "includes itself",
		"include /dev/zero":                       "larger than 4 MB",
		"socket-mark-id 1":                        "socket-mark-id: not supported yet, and unsafe to ignore: it can only be 0",
		"slaveof 10.0.0.1":                        "a host and a port",
		"slaveof 10.0.0.1 65536":                  "between 0 and 65535",
		"notify-keyspace-events Eq":               "Invalid event class",
		"loadmodule a.so":                         "not supported",
		"user":                                    "a name is missing",
		"tls-auth-clients-user cn":                "not supported",
		"tls-protocols TLSv1.4":                   "the protocols are",
		`tls-protocols "TLSv1.1 TLSv1.3"`:         "cannot be left out",
		"tls-ciphers HIGH:!FIPS":                  "item 2 is not a suite or a keyword",
		"tls-ciphers DHE-RSA-AES128-GCM-SHA256":   "leaves no suite",
		"tls-ciphersuites TLS_AES_256_GCM_SHA384": "cannot be restricted",

		"requirepass hunter2 hunter2":     "expected one value, not 2",
		`requirepass "hunter2`:            "unbalanced quotes",
		"requirepass=hunter2":             `did you mean "requirepass"`,
		"requirepasshunter2 x":            `did you mean "requirepass"`,
		"requirpass:hunter2":              `did you mean "requirepass"`,
		"requirpass hunter2":              `did you mean "requirepass"`,
		"hunter2":                         "neither a directive nor a comment",
		"rename-command CONFIG hunter2 x": "expected a command and its new name",
	} {
		writeFile(t, "redis.conf", "# first\r\n"+line+"\r\n")
		_, err := Load([]string{"redis.conf"})
		expectError(t, err, "redis.conf:2: ")
		expectError(t, err, want)
		if strings.Contains(fmt.Sprint(err), "hunter2") {
			t.Errorf("a password in %q", err)
		}
	}
}

func TestBadFlags(t *testing.T) {
	inTempDir(t)
	for args, want := range map[string]string{
		"missing.conf":                   "no such file",
		"-p 1":                           "argument 1 is out of place",
		"a.conf b.conf":                  "argument 2 is out of place",
		"--":                             "a directive must follow",
		"--prot 1":                       `command line: unknown directive "prot"`,
		"--requirepass":                  "a value is missing",
		"--requirepass --appendonly yes": "expected one value",
	} {
		_, err := Load(strings.Fields(args))
		expectError(t, err, want)
	}
}

func TestInclude(t *testing.T) {
	inTempDir(t,
		"redis.conf", "port 1\nsave 1 1\ndir etc[1]\ninclude *.conf\ninclude none/*\nhz 3\n",
		"etc[1]/a.conf", "port 2\nhz 2\nsave 2 2\ninclude shared",
		"etc[1]/b.conf", "port 3\ninclude shared",
		"etc[1]/.#b.conf", "an editor's lock",
		"etc[1]/shared", "timeout 4")
	expect(t, load(t, "redis.conf"), "port", "3", "hz", "3", "save", "1 1 2 2", "timeout", "4")
}

func TestIncludesAreBounded(t *testing.T) {
	inTempDir(t, "20", "")
	for i := range 20 {
		writeFile(t, fmt.Sprint(i), strings.Repeat(fmt.Sprintln("include", i+1), 10))
	}
	_, err := Load([]string{"0"})
	expectError(t, err, "nested more than 16 deep")
	_, err = Load([]string{"10"})
	expectError(t, err, "more than 1000 files")
}

func TestIgnoredNamesEachOnce(t *testing.T) {
	live := load(t, "--hz", "1", "--slave-lazy-flush", "no", "--port", "1", "--hz", "2", "--replica-lazy-flush", "no", "--maxmemory", "0")
	if got := live.Ignored(); !slices.Equal(got, []string{"hz", "replica-lazy-flush"}) {
		t.Errorf("Ignored() = %q", got)
	}
}
