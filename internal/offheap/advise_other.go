//go:build !linux

package offheap

import "golang.org/x/sys/unix"

func preferHugePages([]byte) {}

func discard(_, part []byte) {
	_ = unix.Madvise(part, unix.MADV_FREE) // only advice: a refusal costs memory, not data
}
