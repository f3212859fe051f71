package test

import (
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"redoubt/test/harness"
)

var withoutSyncs = []string{"--appendfsync", "no"}

// runningImport is a redoubt import that follows its sources.
type runningImport struct {
	t          *testing.T
	process    *exec.Cmd
	outputFile string
	exited     chan struct{}
}

func launchImport(t *testing.T, target string, args ...string) *runningImport {
	t.Helper()
	r := &runningImport{t: t, outputFile: filepath.Join(t.TempDir(), "output"), exited: make(chan struct{})}
	output, err := os.Create(r.outputFile)
	harness.Check(t, err)
	r.process = subcommand(t, append([]string{"import", "--server", target}, args...)...)
	r.process.Stdout, r.process.Stderr = output, output
	harness.Check(t, r.process.Start())
	harness.Check(t, output.Close())
	go func() {
		_ = r.process.Wait() // expectExit reads the status
		close(r.exited)
	}()
	return r
}

func startImport(t *testing.T, target string, args ...string) *runningImport {
	t.Helper()
	r := launchImport(t, target, args...)
	r.await("Following.")
	return r
}

func (r *runningImport) output() string {
	text, err := os.ReadFile(r.outputFile)
	harness.Check(r.t, err)
	return string(text)
}

func (r *runningImport) hasExited() bool {
	select {
	case <-r.exited:
		return true
	default:
		return false
	}
}

func (r *runningImport) hasSaid(text string) bool {
	r.t.Helper()
	hadExited, output := r.hasExited(), r.output()
	if hadExited && !strings.Contains(output, text) {
		r.t.Fatalf("the import ended without saying %q:\n%s", text, output)
	}
	return strings.Contains(output, text)
}

func (r *runningImport) await(text string) {
	r.t.Helper()
	harness.Eventually(r.t, "the import to say "+text, func() bool { return r.hasSaid(text) })
}

func (r *runningImport) signal(signal os.Signal) { _ = r.process.Process.Signal(signal) } // it may have failed already

func (r *runningImport) awaitExit() (status int) {
	r.t.Helper()
	harness.Eventually(r.t, "the import to end", r.hasExited)
	return r.process.ProcessState.ExitCode()
}

func (r *runningImport) expectExit(status int, text string) {
	r.t.Helper()
	if got := r.awaitExit(); got != status || !strings.Contains(r.output(), text) {
		r.t.Fatalf("the import should end with %d and %q, but gave %d and:\n%s", status, text, got, r.output())
	}
}

func (r *runningImport) cutOver() {
	r.t.Helper()
	r.signal(os.Interrupt)
	r.expectExit(0, "the target has everything")
}

func startSource(t *testing.T, program func(testing.TB) harness.Program, flags ...string) *harness.Server {
	t.Helper()
	return program(t).New(t, slices.Concat(peerFlags, flags)...).Start()
}

// savedFile returns an RDB file of what some commands make.
func savedFile(t *testing.T, redis *harness.Server, commands ...[]string) string {
	t.Helper()
	redis.Connect().Pipeline(slices.Concat([][]string{{"FLUSHALL"}, {"FUNCTION", "FLUSH"}}, commands, [][]string{{"SAVE"}}))
	path := filepath.Join(t.TempDir(), "dump.rdb")
	harness.Check(t, os.Rename(filepath.Join(redis.Dir, "dump.rdb"), path))
	return path
}

// startRedisCluster returns two primaries that have half of the slots each.
func startRedisCluster(t *testing.T) (nodes []*harness.Server) {
	t.Helper()
	for i := range 2 {
		node := joinRedisCluster(t, nodes...)
		node.Connect().Must("CLUSTER", "ADDSLOTSRANGE", strconv.Itoa(i*8192), strconv.Itoa(i*8192+8191))
		nodes = append(nodes, node)
	}
	for _, node := range nodes {
		harness.Eventually(t, "the Redis Cluster to form", func() bool { return strings.Contains(node.Do("CLUSTER", "INFO").Text, "cluster_state:ok") })
	}
	return nodes
}

func joinRedisCluster(t *testing.T, others ...*harness.Server) *harness.Server {
	t.Helper()
	busPort := strconv.Itoa(harness.Redis(t).New(t).Port)
	node := startSource(t, harness.Redis, "--cluster-enabled", "yes", "--cluster-port", busPort)
	for _, other := range others {
		other.Connect().Must("CLUSTER", "MEET", node.Host, strconv.Itoa(node.Port), busPort)
	}
	return node
}

func primariesOf(cluster *harness.Cluster) (primaries []*harness.Server) {
	for shard, status := range cluster.AwaitWhole().Shards {
		if status.InUse {
			primaries = append(primaries, cluster.Primary(shard).Server)
		}
	}
	return primaries
}

func unionOf(servers ...*harness.Server) harness.Dataset {
	union := harness.Dataset{}
	for _, server := range servers {
		maps.Copy(union, server.Dataset())
	}
	return union
}

func expectImported(t *testing.T, cluster *harness.Cluster, want harness.Dataset) {
	t.Helper()
	got := unionOf(primariesOf(cluster)...)
	for key := range want {
		if got[key] != want[key] {
			t.Fatalf("%s differs%s", key, harness.Difference(got[key], want[key]))
		}
	}
	if len(got) != len(want) || len(want) == 0 {
		t.Fatalf("the cluster has %d keys, and the sources %d", len(got), len(want))
	}
}

// counting returns writes of which none can be lost, repeated or reordered unnoticed.
func counting(round int) (commands [][]string) {
	for i := range 50 {
		commands = append(commands, []string{"INCR", fmt.Sprint("count", i)}, []string{"RPUSH", fmt.Sprint("order", i), strconv.Itoa(round)})
	}
	return commands
}
