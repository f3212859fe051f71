package alert

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"
)

const (
	keptOutputBytes = 1024
	outputPatience  = time.Second // for what a script has left running with its output open
)

// passedOn is all of the environment that scripts get. Any other variable may be where a password came from.
var passedOn = []string{"PATH", "HOME", "USER", "LOGNAME", "LANG", "LC_ALL", "TZ", "TMPDIR"}

// A starter starts a script, which ends with ctx. If it cannot, wait says why.
type starter func(ctx context.Context, args []string) (pid int, wait func() outcome)

type outcome struct {
	err     error
	isFinal bool // the script has asked not to be run again, or is no longer wanted
	output  string
}

func startIn(dir string) starter {
	return func(ctx context.Context, args []string) (int, func() outcome) {
		var output tail
		script := exec.CommandContext(ctx, args[0], args[1:]...)
		script.Dir, script.Stdout, script.Stderr, script.WaitDelay = dir, &output, &output, outputPatience
		script.Env = slices.DeleteFunc(script.Environ(), func(variable string) bool {
			name, _, _ := strings.Cut(variable, "=")
			return !slices.Contains(passedOn, name)
		})
		script.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
		script.Cancel = func() error { return syscall.Kill(-script.Process.Pid, syscall.SIGKILL) }
		if err := script.Start(); err != nil {
			return 0, func() outcome { return outcome{err: err} }
		}
		return script.Process.Pid, func() outcome {
			err := script.Wait()
			status := script.ProcessState.ExitCode()
			isCalledOff := errors.Is(ctx.Err(), context.Canceled)
			switch {
			case status == 0:
				err = nil // whatever became of its output
			case isCalledOff:
				err = fmt.Errorf("a shutdown or a newer switch has ended it: %w", err)
			case ctx.Err() != nil:
				err = fmt.Errorf("it has run for %v: %w", scriptTimeLimit, err)
			}
			return outcome{err: err, isFinal: status > 1 || isCalledOff, output: string(output)}
		}
	}
}

// tail keeps the end of what is written to it.
type tail []byte

func (t *tail) Write(p []byte) (int, error) {
	*t = append(*t, p...)
	*t = slices.Delete(*t, 0, max(0, len(*t)-keptOutputBytes))
	return len(p), nil
}
