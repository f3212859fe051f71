package alert

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"testing/synctest"
	"time"
)

var discard = slog.New(slog.DiscardHandler)

// stage runs pretend scripts, whose path says what they do, and notes when.
type stage struct {
	*Scripts
	mu    sync.Mutex
	notes []string
}

func onStage(t *testing.T, play func(*stage), want ...string) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		s, began := new(stage), time.Now()
		s.Scripts = newScripts(discard, func(ctx context.Context, args []string) (int, func() outcome) {
			s.mu.Lock()
			defer s.mu.Unlock()
			if len(args) > 1 {
				s.notes = append(s.notes, fmt.Sprint(args[1], " ", time.Since(began)))
			}
			return 1, func() outcome {
				switch args[0] {
				case "succeeds":
					return outcome{}
				case "hangs":
					<-ctx.Done()
				}
				return outcome{err: errors.New(args[0]), isFinal: args[0] == "gives up"}
			}
		})
		play(s)
		synctest.Wait()
		s.Stop()
		if !slices.Equal(s.notes, want) {
			t.Errorf("the runs are %q, not %q", s.notes, want)
		}
	})
}

func always() bool { return true }

func TestAFailedScriptRunsTenTimesWithDoublingDelays(t *testing.T) {
	onStage(t, func(s *stage) {
		s.Notify("fails", "a")
		s.Notify("gives up", "b")
		s.Notify("succeeds", "c")
		time.Sleep(48 * time.Hour)
	}, "a 0s", "b 0s", "c 0s", "a 30s", "a 1m30s", "a 3m30s", "a 7m30s", "a 15m30s", "a 31m30s", "a 1h3m30s", "a 2h7m30s", "a 4h15m30s")
}

func TestAScriptIsEndedAfterAMinuteAndRunAgain(t *testing.T) {
	onStage(t, func(s *stage) {
		s.Notify("hangs", "a")
		time.Sleep(70 * time.Second)
		if got := fmt.Sprint(s.Pending()); got != "[{[hangs a] 0 20s 1}]" {
			t.Errorf("the jobs are %s", got)
		}
		time.Sleep(30 * time.Second)
	}, "a 0s", "a 1m30s")
}

func TestHangingNotificationsAreBoundedAndStarveNoSwitch(t *testing.T) {
	onStage(t, func(s *stage) {
		for range 2 * maxNotifications {
			s.Notify("hangs")
		}
		s.Notify("succeeds", "newest")
		s.Reconfigure("p", always, "succeeds", "switch")
		synctest.Wait()
		jobs := s.Pending()
		if len(jobs) != maxNotifications || jobs[len(jobs)-1].Args[0] != "succeeds" {
			t.Errorf("%d jobs are kept, the last being %v", len(jobs), jobs[len(jobs)-1])
		}
		if running := len(slices.DeleteFunc(jobs, func(j Job) bool { return j.PID == 0 })); running != maxRunning {
			t.Errorf("%d jobs run", running)
		}
	}, "switch 0s")
}

func TestAnOlderSwitchNeverRunsAfterANewerOne(t *testing.T) {
	for older, want := range map[string][]string{
		"fails": {"older 0s", "newer 1s", "other 2s"},
		"hangs": {"older 0s", "other 2s", "newer 6s"},
	} {
		onStage(t, func(s *stage) {
			s.Reconfigure("p", always, older, "older")
			time.Sleep(time.Second)
			s.Reconfigure("p", always, "succeeds", "newer")
			time.Sleep(time.Second)
			s.Reconfigure("q", always, "succeeds", "other")
			time.Sleep(time.Hour)
		}, want...)
	}
}

func TestASwitchIsNotRetriedWhileTheNodeIsOutOfTouch(t *testing.T) {
	onStage(t, func(s *stage) {
		healed := time.Now().Add(2 * time.Minute)
		s.Reconfigure("p", func() bool { return time.Now().After(healed) }, "fails", "a")
		time.Sleep(4 * time.Minute)
	}, "a 0s", "a 3m30s")
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func writeScript(t *testing.T, body string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "a script")
	check(t, os.WriteFile(path, []byte("#!/bin/sh\n"+body), 0o700))
	return path
}

func TestWhatAProcessGetsAndHowItsEndIsRead(t *testing.T) {
	t.Setenv("REDIS_PASSWORD", "hidden")
	t.Setenv("TZ", "Asia/Tokyo")
	for _, c := range []struct {
		body, output   string
		fails, isFinal bool
	}{
		{body: `printf '%s|' "$@" "$REDIS_PASSWORD" "$TZ" "$(pwd)"`, output: "$(id); *|a b||Asia/Tokyo|/|"},
		{body: "exit 1", fails: true},
		{body: "kill -9 $$", fails: true},
		{body: "printf no >&2; exit 2", output: "no", fails: true, isFinal: true},
		{body: "head -c 3000000 /dev/zero | tr '\\0' x; printf end", output: strings.Repeat("x", keptOutputBytes-3) + "end"},
	} {
		_, wait := startIn("/")(t.Context(), []string{writeScript(t, c.body), "$(id); *", "a b"})
		if o := wait(); o.output != c.output || (o.err != nil) != c.fails || o.isFinal != c.isFinal {
			t.Errorf("%s: %+v", c.body, o)
		}
	}
}

func TestStopEndsAScriptsChildrenAndItsOutputForgesNoLine(t *testing.T) {
	pipe := filepath.Join(t.TempDir(), "pipe")
	check(t, syscall.Mkfifo(pipe, 0o600))
	logged, log := io.Pipe()
	scripts := NewScripts(slog.New(slog.NewTextHandler(log, nil)), "/")
	scripts.Notify(writeScript(t, `printf 'a\nlevel=INFO forged\n'; sleep 3600 >"$1" & wait`), pipe)
	child, err := os.Open(pipe)
	check(t, err)
	defer child.Close() //nolint:errcheck // it is only read
	go scripts.Stop()
	_, err = io.ReadAll(child) // ends with the child
	check(t, err)
	record := make([]byte, 4096)
	size, err := logged.Read(record)
	if check(t, err); bytes.Count(record, []byte("\n")) != 1 || !bytes.Contains(record, []byte("forged")) {
		t.Errorf("the log has %q", record[:size])
	}
}
