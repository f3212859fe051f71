package bench

import (
	"errors"
	"fmt"
	"os/exec"
	"regexp"
	"runtime"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

var processorName = regexp.MustCompile(`(?m)^model name\s*: (.+)$`)

var fileSystems = map[uint32]string{
	unix.EXT4_SUPER_MAGIC:      "ext4",
	unix.XFS_SUPER_MAGIC:       "XFS",
	unix.BTRFS_SUPER_MAGIC:     "Btrfs",
	unix.OVERLAYFS_SUPER_MAGIC: "overlayfs",
	unix.TMPFS_MAGIC:           tmpfs,
}

func inspectHost(dir string) (host, error) {
	var (
		allowed unix.CPUSet
		system  unix.Utsname
		volume  unix.Statfs_t
	)
	if err := unix.Statfs(dir, &volume); err != nil {
		return host{}, fmt.Errorf("--dir %s: %w", dir, err)
	}
	if err := errors.Join(unix.SchedGetaffinity(0, &allowed), unix.Uname(&system)); err != nil {
		return host{}, err
	}
	var cores []int
	for core := 0; len(cores) < allowed.Count(); core++ {
		if allowed.IsSet(core) {
			cores = append(cores, core)
		}
	}
	if len(cores) < 2 {
		return host{}, errors.New("two cores are needed, one for the server and one for the load")
	}

	h := host{
		processor:  runtime.GOARCH, // ARM kernels name no model
		kernel:     "Linux " + unix.ByteSliceToString(system.Release[:]),
		cores:      len(cores),
		fileSystem: fileSystems[uint32(volume.Type)],
		// The two ends of the list are the least likely to be threads of one core.
		serverCore: cores[len(cores)-1],
		loadCore:   cores[0],
	}
	if name, err := findInFile("/proc/cpuinfo", processorName); err == nil {
		h.processor = name
	}
	if h.fileSystem == "" {
		h.fileSystem = fmt.Sprintf("file system %#x", volume.Type)
	}
	return h, nil
}

// onCore confines the calling goroutine to one core while work runs.
func onCore(core int, work func() error) error {
	if core == anyCore {
		return work()
	}
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	var before, only unix.CPUSet
	only.Set(core)
	if err := errors.Join(unix.SchedGetaffinity(0, &before), unix.SchedSetaffinity(0, &only)); err != nil {
		return fmt.Errorf("moving to core %d: %w", core, err)
	}
	return errors.Join(work(), unix.SchedSetaffinity(0, &before))
}

// startOnCore starts cmd as a process group that inherits one core. It dies
// with us, even when we are killed and cannot stop it.
func startOnCore(cmd *exec.Cmd, core int) error {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
	return onCore(core, cmd.Start)
}

// cpuSeconds is the user and kernel time of all of a process's threads. It reads
// the clock that clock_getcpuclockid(3) names; /proc counts in steps of 10 ms.
func cpuSeconds(pid int) (float64, error) {
	const schedulerClock = 2
	var used unix.Timespec
	err := unix.ClockGettime(int32(^pid<<3|schedulerClock), &used)
	return time.Duration(used.Nano()).Seconds(), err
}
