package lowlevel

import (
	"errors"
	"testing"

	"golang.org/x/sys/unix"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestBytesAndErrorsCrossASocketPair(t *testing.T) {
	pair := must(unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_NONBLOCK, 0))
	near, far, poll := pair[0], pair[1], must(unix.EpollCreate1(0))
	t.Cleanup(func() { _, _ = unix.Close(near), unix.Close(poll) })
	if err := unix.EpollCtl(poll, unix.EPOLL_CTL_ADD, far, &unix.EpollEvent{Events: unix.EPOLLIN, Fd: int32(far)}); err != nil {
		t.Fatal(err)
	}

	room, events := make([]byte, 16), make([]unix.EpollEvent, 2)
	if n, err := Receive(far, room); n != 0 || !errors.Is(err, unix.EAGAIN) {
		t.Errorf("Receive from an empty socket = %d, %v", n, err)
	}
	sent := must(Send(near, []byte("one"))) + must(Write(near, []byte("two")))
	if ready := must(EpollWait(poll, events, 0)); ready != 1 || int(events[0].Fd) != far {
		t.Errorf("EpollWait gave %v", events[:ready])
	}
	if got := string(room[:must(Receive(far, room))]); got != "onetwo" || sent != len(got) {
		t.Errorf("sent %d bytes and received %q", sent, got)
	}
	if err := unix.Close(far); err != nil {
		t.Fatal(err)
	}
	if _, err := Send(near, room); !errors.Is(err, unix.EPIPE) {
		t.Errorf("Send to a closed peer: %v", err)
	}
}
