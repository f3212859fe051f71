package memory

import (
	"fmt"
	"os"
	"sync"

	"golang.org/x/sys/unix"
)

// ResidentBytes is how much physical memory the process holds, or zero if /proc is missing.
func ResidentBytes() int64 {
	resident, _ := readUsage()
	return resident
}

// CodeBytes is the part of that which is the program's own file, at the first call.
var CodeBytes = sync.OnceValue(func() int64 {
	_, inFiles := readUsage()
	return inFiles
})

func readUsage() (residentBytes, fileBytes int64) {
	var sizePages, residentPages, filePages int64
	statm, _ := os.ReadFile("/proc/self/statm")
	_, _ = fmt.Sscan(string(statm), &sizePages, &residentPages, &filePages)
	return residentPages * int64(os.Getpagesize()), filePages * int64(os.Getpagesize())
}

// SystemBytes is the machine's physical memory.
func SystemBytes() int64 {
	var info unix.Sysinfo_t
	_ = unix.Sysinfo(&info) // fails only for a bad address
	return int64(info.Totalram) * int64(info.Unit)
}
