package test

import (
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"redoubt/test/harness"
)

func TestImportOfFiles(t *testing.T) {
	t.Parallel()
	redis, cluster := startSource(t, harness.Redis, "--enable-debug-command", "yes"), harness.StartCluster(t, 2, 0, withoutSyncs...)
	into := func(args ...string) []string {
		return append([]string{"import", "--server", cluster.Members[0].Addr()}, args...)
	}
	redis.Do("DEBUG", "SET-ACTIVE-EXPIRE", "0")
	first := savedFile(t, redis, append(counting(1), []string{"FUNCTION", "LOAD", counterLibrary})...)
	want := redis.Dataset()
	second := savedFile(t, redis, []string{"SET", "large", strings.Repeat("large", 100_000), "EX", "9000"}, []string{"SET", "count1", "stale", "PX", "1"})
	redis.Do("DEL", "count1")
	maps.Copy(want, redis.Dataset())
	whole, err := os.ReadFile(second)
	harness.Check(t, err)
	written := func(content []byte) string {
		path := filepath.Join(t.TempDir(), "dump.rdb")
		harness.Check(t, os.WriteFile(path, content, 0o600))
		return path
	}
	for refusal, source := range map[string]string{
		`the key "count7" of database 0 is also in ` + first: savedFile(t, redis, []string{"SET", "count7", "1"}),
		`different function libraries named "counters"`:      savedFile(t, redis, []string{"FUNCTION", "LOAD", counterLibrary + " "}),
		"uses database 2, but the target is a cluster":       savedFile(t, redis, []string{"SELECT", "2"}, []string{"SET", "k", "v"}),
		"RDB offset":                  written(whole[:20]),
		"it is an append-only file":   written([]byte(string(whole) + harness.Encode("SET", "k", "v"))),
		"no such file":                first + "x",
		"is the target, or a replica": cluster.Members[1].Addr(),
	} {
		if output := failsWith(t, refusal, into(first, source)...); !strings.Contains(output, "Nothing has been written") {
			t.Errorf("got %s", output)
		}
	}
	if output := succeeds(t, into(first, second)...); !strings.Contains(output, "Copied 101 keys and 1 function libraries") || !strings.Contains(output, "1 more keys had expired") {
		t.Errorf("got %s", output)
	}
	expectImported(t, cluster, want)

	failsWith(t, "the target is not empty", into(second)...)
	failsWith(t, "--merge needs --once", into("--merge", redis.Addr())...)
	failsWith(t, "is not a Redoubt", "import", first, "--server", redis.Addr())
	redis.Connect().Pipeline([][]string{{"FLUSHALL"}, {"SADD", "count1", "replaced"}})
	maps.Copy(want, redis.Dataset())
	redis.Do("CONFIG", "SET", "requirepass", "secret")
	failsWith(t, "REDOUBT_SOURCE_AUTH", into("--merge", "--once", redis.Addr())...)
	succeeds(t, into("--merge", "--once", "--source-password", "secret", redis.Addr())...)
	expectImported(t, cluster, want)
}
