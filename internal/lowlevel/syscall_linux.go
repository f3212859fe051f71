package lowlevel

import (
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Receive reads from a non-blocking socket.
func Receive(fd int, into []byte) (int, error) {
	return result(unix.RawSyscall6(unix.SYS_RECVFROM, uintptr(fd), uintptr(unsafe.Pointer(&into[0])), uintptr(len(into)), 0, 0, 0))
}

// Send writes to a non-blocking socket.
func Send(fd int, data []byte) (int, error) {
	return result(unix.RawSyscall6(unix.SYS_SENDTO, uintptr(fd), uintptr(unsafe.Pointer(&data[0])), uintptr(len(data)), unix.MSG_NOSIGNAL, 0, 0))
}

// Write writes to a descriptor that never blocks.
func Write(fd int, data []byte) (int, error) {
	return result(unix.RawSyscall(unix.SYS_WRITE, uintptr(fd), uintptr(unsafe.Pointer(&data[0])), uintptr(len(data))))
}

// EpollWait waits for events. The runtime interrupts it when it needs the thread.
func EpollWait(fd int, events []unix.EpollEvent, timeoutMs int) (int, error) {
	return result(unix.RawSyscall6(unix.SYS_EPOLL_PWAIT, uintptr(fd), uintptr(unsafe.Pointer(&events[0])), uintptr(len(events)), uintptr(timeoutMs), 0, 0))
}

// Sleep sleeps for some microseconds, or less if a signal arrives.
func Sleep(length time.Duration) {
	request := unix.NsecToTimespec(int64(length))
	_, _, _ = unix.RawSyscall(unix.SYS_NANOSLEEP, uintptr(unsafe.Pointer(&request)), 0, 0)
}

// Yield offers this thread's core to any other thread that waits for it.
func Yield() { _, _, _ = unix.RawSyscall(unix.SYS_SCHED_YIELD, 0, 0, 0) }

func result(n, _ uintptr, errno unix.Errno) (int, error) {
	if errno != 0 {
		return 0, errno
	}
	return int(n), nil
}
