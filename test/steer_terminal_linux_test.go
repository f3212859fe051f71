package test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"redoubt/test/harness"
)

// terminalWith returns a terminal at which someone has typed.
func terminalWith(t *testing.T, typed string) *os.File {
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
	terminal := open(fmt.Sprint("/dev/pts/", number))
	_, err = keyboard.WriteString(typed)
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
