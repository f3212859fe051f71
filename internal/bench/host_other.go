//go:build !linux

package bench

import (
	"errors"
	"os/exec"
)

var errNotLinux = errors.New("the benchmark runs only on Linux, because it pins processes to cores and reads /proc")

func inspectHost(string) (host, error) { return host{}, errNotLinux }
func onCore(int, func() error) error   { return errNotLinux }
func startOnCore(*exec.Cmd, int) error { return errNotLinux }
func cpuSeconds(int) (float64, error)  { return 0, errNotLinux }
