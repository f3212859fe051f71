package test

import (
	"bufio"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"syscall"
	"testing"
	"time"

	"redoubt/test/harness"
)

// watched is a command of redoubt whose output is read while it runs.
type watched struct {
	t       *testing.T
	process *exec.Cmd
	output  *os.File
	lines   *bufio.Scanner
}

func watch(t *testing.T, env []string, args ...string) *watched {
	t.Helper()
	harness.RedoubtOnly(t)
	output, input, err := os.Pipe()
	harness.Check(t, err)
	w := &watched{t, exec.CommandContext(t.Context(), harness.Subject(t)[0], args...), output, bufio.NewScanner(output)}
	w.process.Env = slices.Concat(os.Environ(), env, []string{"GORACE=atexit_sleep_ms=0"})
	w.process.Stdout, w.process.Stderr = input, input
	w.process.Cancel = func() error { return w.process.Process.Signal(syscall.SIGTERM) }
	harness.Check(t, w.process.Start())
	harness.Check(t, input.Close())
	t.Cleanup(func() { _, _ = w.process.Wait(), output.Close() })
	return w
}

// await reads up to a line that matches, and returns the pattern's last group.
func (w *watched) await(pattern string) string {
	w.t.Helper()
	harness.Check(w.t, w.output.SetReadDeadline(time.Now().Add(harness.Patience)))
	for w.lines.Scan() {
		w.t.Log(w.lines.Text())
		if match := regexp.MustCompile(pattern).FindStringSubmatch(w.lines.Text()); match != nil {
			return match[len(match)-1]
		}
	}
	w.t.Fatalf("no line matched %q: %v", pattern, w.lines.Err())
	return ""
}

func (w *watched) expectExit(status int) {
	w.t.Helper()
	defer time.AfterFunc(harness.Patience, func() { _ = w.process.Process.Kill() }).Stop()
	if err := w.process.Wait(); w.process.ProcessState.ExitCode() != status {
		w.t.Fatalf("it should exit with %d, but: %v", status, err)
	}
}
