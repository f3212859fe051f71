package test

import (
	"bufio"
	"net"
	"os"
	"os/exec"
	"regexp"
	"runtime"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"redoubt/test/harness"
)

const devPorts = 6

var devRunsTried atomic.Int64

// freeRun finds ports in a row, between those of the harness and the ephemeral ones.
func freeRun(t *testing.T) (first int) {
	t.Helper()
	const lowest, runs = 30000, 450
	harness.Eventually(t, "six free ports", func() bool {
		first = lowest + (os.Getpid()*17+int(devRunsTried.Add(1)))%runs*devPorts
		return !isAnyListening(first)
	})
	return first
}

func isAnyListening(first int) bool {
	for port := first; port < first+devPorts; port++ {
		if conn, err := net.Dial("tcp", "127.0.0.1:"+strconv.Itoa(port)); err == nil {
			_ = conn.Close()
			return true
		}
	}
	return false
}

// devRun is a running redoubt dev.
type devRun struct {
	t         *testing.T
	process   *exec.Cmd
	output    *os.File
	lines     *bufio.Scanner
	port      int
	temporary string

	primaryPort, primaryPID string
	sentinel                string
}

func startDev(t *testing.T, flags ...string) *devRun {
	t.Helper()
	d := &devRun{t: t, port: freeRun(t), temporary: t.TempDir()}
	harness.RedoubtOnly(t)
	d.process = exec.CommandContext(t.Context(), harness.Subject(t)[0], append([]string{"dev", "--port", strconv.Itoa(d.port)}, flags...)...)
	output, input, err := os.Pipe()
	harness.Check(t, err)
	d.output, d.lines = output, bufio.NewScanner(output)
	d.process.Env = append(os.Environ(), "TMPDIR="+d.temporary, "GORACE=atexit_sleep_ms=0")
	d.process.Stdout, d.process.Stderr = input, input
	d.process.Cancel = func() error { return d.process.Process.Signal(syscall.SIGTERM) }
	harness.Check(t, d.process.Start())
	harness.Check(t, input.Close())
	t.Cleanup(func() { _, _ = d.process.Wait(), output.Close() })
	d.primaryPort, d.sentinel = d.await(`redis-cli -p (\d+)`), d.await(`mymaster, at (\S+)`)
	d.primaryPID = d.await(`kill -9 (\d+)`)
	return d
}

// await reads up to a line that matches, and returns the pattern's last group.
func (d *devRun) await(pattern string) string {
	d.t.Helper()
	harness.Check(d.t, d.output.SetReadDeadline(time.Now().Add(harness.Patience)))
	for d.lines.Scan() {
		d.t.Log(d.lines.Text())
		if match := regexp.MustCompile(pattern).FindStringSubmatch(d.lines.Text()); match != nil {
			return match[len(match)-1]
		}
	}
	d.t.Fatalf("no line matched %q: %v", pattern, d.lines.Err())
	return ""
}

func (d *devRun) primary() *harness.Client {
	return harness.Dial(d.t, "tcp", "127.0.0.1:"+d.primaryPort)
}

func (d *devRun) expectCleanExit() {
	d.t.Helper()
	defer time.AfterFunc(harness.Patience, func() { _ = d.process.Process.Kill() }).Stop()
	harness.Check(d.t, d.process.Wait())
	if left, err := os.ReadDir(d.temporary); len(left) > 0 || err != nil || isAnyListening(d.port) {
		d.t.Errorf("it left a node, or the files %v (%v)", left, err)
	}
}

func TestDevFailsOverAndRestartsTheNode(t *testing.T) {
	t.Parallel()
	d := startDev(t)
	d.primary().Must("SET", "kept", "1")
	if named := harness.Dial(t, "tcp", d.sentinel).Must("SENTINEL", "GET-MASTER-ADDR-BY-NAME", "mymaster").Texts(); named[1] != d.primaryPort {
		t.Errorf("the Sentinel port names %v, not port %s", named, d.primaryPort)
	}
	pid, err := strconv.Atoi(d.primaryPID)
	harness.Check(t, err)
	harness.Check(t, syscall.Kill(pid, syscall.SIGKILL))
	killed := "127.0.0.1:" + d.primaryPort
	d.await(killed + " has ended")
	d.await(" is the primary, as ")
	d.primaryPort = d.await(`serves, as process \d+: redis-cli -p (\d+)`)
	d.primary().Expect(":2", "INCR", "kept")
	awaitStatus(t, 0, []string{killed})
	harness.Check(t, d.process.Process.Signal(syscall.SIGINT))
	d.expectCleanExit()
}

func TestDevLeavesNothingBehind(t *testing.T) {
	t.Parallel()
	for name, end := range map[string]func(*devRun) error{
		"SIGHUP":        func(d *devRun) error { return d.process.Process.Signal(syscall.SIGHUP) },
		"closed output": func(d *devRun) error { return d.output.Close() },
	} {
		t.Run(name, func(t *testing.T) {
			d := startDev(t)
			if made, _ := os.ReadDir(d.temporary); len(made) != 1 {
				t.Fatalf("it made %v", made)
			}
			harness.Check(t, end(d))
			d.expectCleanExit()
		})
	}
}

func TestDevTakesItsNodesWithItWhenKilled(t *testing.T) {
	t.Parallel()
	if runtime.GOOS != "linux" {
		t.Skip("only Linux ends a child with its parent")
	}
	d := startDev(t)
	harness.Check(t, d.process.Process.Kill())
	harness.Eventually(t, "the nodes to end", func() bool { return !isAnyListening(d.port) })
}

func TestDevKeepsItsDataInDir(t *testing.T) {
	t.Parallel()
	dir := t.TempDir() + "/new folder"
	d := startDev(t, "--dir", dir)
	d.primary().Must("SET", "kept", "1")
	failsWith(t, "six free ports", "dev", "--port", strconv.Itoa(d.port))
	other := freeRun(t)
	if output := failsWith(t, "did not start", "dev", "--port", strconv.Itoa(other), "--dir", dir); !strings.Contains(output, "locked by another process") || isAnyListening(other) {
		t.Errorf("a second run on the folder left a node, or gave no cause: %s", output)
	}
	harness.Check(t, d.process.Process.Signal(syscall.SIGTERM))
	d.expectCleanExit()
	startDev(t, "--dir", dir).primary().Expect(":2", "INCR", "kept") // on other ports
}
