package memory

import (
	"fmt"
	"os"

	"golang.org/x/sys/unix"
)

// ResidentBytes is how much physical memory the process holds, or zero if /proc is missing.
func ResidentBytes() int64 {
	var sizePages, residentPages int64
	statm, _ := os.ReadFile("/proc/self/statm")
	_, _ = fmt.Sscan(string(statm), &sizePages, &residentPages)
	return residentPages * int64(os.Getpagesize())
}

// SystemBytes is the machine's physical memory.
func SystemBytes() int64 {
	var info unix.Sysinfo_t
	_ = unix.Sysinfo(&info) // fails only for a bad address
	return int64(info.Totalram) * int64(info.Unit)
}
