package test

import (
	"fmt"
	"io"
	"os"
	"regexp"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"redoubt/test/harness"
)

// openTerminal returns its two ends: the person's, and the program's.
func openTerminal(t *testing.T) (person, program *os.File) {
	t.Helper()
	open := func(path string) *os.File {
		file, err := os.OpenFile(path, os.O_RDWR|unix.O_NOCTTY, 0)
		harness.Check(t, err)
		t.Cleanup(func() { _ = file.Close() })
		return file
	}
	keyboard := open("/dev/ptmx")
	harness.Check(t, unix.IoctlSetPointerInt(int(keyboard.Fd()), unix.TIOCSPTLCK, 0))
	number, err := unix.IoctlGetUint32(int(keyboard.Fd()), unix.TIOCGPTN)
	harness.Check(t, err)
	return keyboard, open(fmt.Sprint("/dev/pts/", number))
}

// terminalWith returns a terminal at which someone has typed.
func terminalWith(t *testing.T, typed string) *os.File {
	t.Helper()
	keyboard, terminal := openTerminal(t)
	_, err := keyboard.WriteString(typed)
	harness.Check(t, err)
	return terminal
}

func TestRefoundAsksOnATerminal(t *testing.T) {
	t.Parallel()
	survivor, _ := loneSurvivor(t)
	old := survivor.Status().Group
	for _, answer := range []string{"\n", "no\n", "\x04", "yes\n"} {
		process := subcommand(t, "refound", "--server", survivor.Addr())
		process.Stdin = terminalWith(t, answer)
		output, err := process.CombinedOutput()
		isYes, isNew := answer == "yes\n", survivor.Status().Group != old
		if !strings.Contains(string(output), "Type yes") || (err == nil) != isYes || isNew != isYes {
			t.Fatalf("after %q the group is new: %t; %v\n%s", answer, isNew, err, output)
		}
	}
}

func TestAPlanShowsABarOnATerminal(t *testing.T) {
	t.Parallel()
	c := stuckCluster(t)
	screen, terminal := openTerminal(t)
	process := subcommand(t, "rebalance", "--server", c.Members[0].Addr())
	process.Stdout = terminal
	harness.Check(t, process.Start())
	harness.Check(t, terminal.Close())
	var shown strings.Builder
	for bar := regexp.MustCompile(`\r\x1b\[K\[[#.]{30}\] \d+ of 5461 slots`); !bar.MatchString(shown.String()); {
		_, err := io.CopyN(&shown, screen, 1)
		harness.Check(t, err)
	}
	unstick(c)
	_, _ = io.Copy(&shown, screen) // a terminal ends with an error
	if err := process.Wait(); err != nil || !strings.Contains(shown.String(), "\r\x1b[KMoved 5461 slots") {
		t.Errorf("%v after %q", err, &shown)
	}
}
