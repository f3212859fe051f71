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

// CodeBytes is the part of that which is the program's own file, and which is not counted here.
func CodeBytes() int64 { return 0 }

// SystemBytes is the machine's physical memory, or zero if the system does not say.
func SystemBytes() int64 {
	total, _ := unix.SysctlUint64("hw.memsize")
	return int64(total)
}
