package offheap

import "golang.org/x/sys/unix"

// Advice changes speed and footprint, never contents, so a refusal is ignored.

func preferHugePages(memory []byte) {
	_ = unix.Madvise(memory, unix.MADV_HUGEPAGE)
}

// discard frees the memory behind part of a chunk. The chunk gives up huge
// pages first, or the kernel would fill the hole again to make one.
func discard(chunk, part []byte) {
	_ = unix.Madvise(chunk, unix.MADV_NOHUGEPAGE)
	_ = unix.Madvise(part, unix.MADV_DONTNEED)
}
