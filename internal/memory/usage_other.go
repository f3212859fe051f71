//go:build !linux

package memory

import (
	"golang.org/x/sys/unix"

	"redoubt/internal/offheap"
)

// ResidentBytes is the memory that the process has used and not given back.
func ResidentBytes() int64 {
	_, offHeapBytes := offheap.Usage()
	return heapResidentBytes() + offHeapBytes
}

// SystemBytes is the machine's physical memory, or zero if the system does not say.
func SystemBytes() int64 {
	total, _ := unix.SysctlUint64("hw.memsize")
	return int64(total)
}
