package node

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"syscall"
)

// A Go program cannot fork, so daemonize starts the program again in a session
// of its own. The launcher stays until the daemon listens, to show its errors.
const (
	daemonVariable = "REDOUBT_DAEMON"
	launcherFD     = 3
	startedReport  = "started"
)

func launchDaemon(args []string) error {
	if slices.Contains(args, "-") {
		return errors.New("daemonize cannot take its config from standard input: give it a file")
	}
	executable, err := os.Executable()
	if err != nil {
		return err
	}
	reports, reporter, err := os.Pipe()
	if err != nil {
		return err
	}
	daemon := exec.Command(executable, os.Args[1:]...)
	daemon.Env = append(os.Environ(), daemonVariable+"=1")
	daemon.ExtraFiles = []*os.File{reporter}
	daemon.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := errors.Join(daemon.Start(), reporter.Close()); err != nil {
		return err
	}
	switch report, err := io.ReadAll(reports); {
	case err != nil:
		return err
	case len(report) == 0:
		return errors.New("the daemon ended at once: run it with --daemonize no to see why")
	case string(report) != startedReport:
		return fmt.Errorf("the daemon did not start: %s", report)
	}
	return nil
}

// launcher is the process that waits for this daemon to start. It may be nil.
type launcher struct{ pipe *os.File }

func findLauncher() *launcher {
	if os.Getenv(daemonVariable) == "" {
		return nil
	}
	syscall.CloseOnExec(launcherFD) // or the launcher would wait for a script too
	return &launcher{os.NewFile(launcherFD, "launcher")}
}

// report lets the launcher exit. Only the first report reaches it.
func (l *launcher) report(err error) {
	if l == nil {
		return
	}
	report := startedReport
	if err != nil {
		report = err.Error()
	}
	_, _ = l.pipe.WriteString(report)
	_ = l.pipe.Close()
}
