package transport

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"redoubt/internal/lowlevel"
)

func newPoller(portable bool) (poller, error) {
	if portable {
		return newBell(), nil
	}
	fd, err := unix.EpollCreate1(unix.EPOLL_CLOEXEC)
	if err != nil {
		return nil, err
	}
	p := &epoll{fd: fd, events: make([]unix.EpollEvent, maxEventsPerTurn)}
	if p.bell, err = unix.Eventfd(0, unix.EFD_CLOEXEC|unix.EFD_NONBLOCK); err != nil {
		return nil, errors.Join(err, unix.Close(fd))
	}
	// Edge-triggered, the bell reports every ring and need never be read.
	ring := unix.EpollEvent{Events: unix.EPOLLIN | unix.EPOLLET, Fd: int32(p.bell)}
	if err := unix.EpollCtl(fd, unix.EPOLL_CTL_ADD, p.bell, &ring); err != nil {
		p.close()
		return nil, err
	}
	return p, nil
}

const (
	maxEventsPerTurn = 512

	// A busy loop waits this long without telling Go's scheduler, which would
	// otherwise give its processor away and take it back on every turn.
	keepProcessorMs = 5
)

type epoll struct {
	fd, bell int
	events   []unix.EpollEvent
	byFD     []*Conn
}

func (*epoll) name() string { return "epoll" }

func (p *epoll) wait(ready []*Conn, mayBlock bool) []*Conn {
	timeoutMs := 0
	if mayBlock {
		timeoutMs = keepProcessorMs
	}
	n, err := lowlevel.EpollWait(p.fd, p.events, timeoutMs)
	if n == 0 && err == nil && mayBlock {
		n, err = unix.EpollWait(p.fd, p.events, -1)
	}
	if err != nil {
		if !errors.Is(err, unix.EINTR) {
			panic(fmt.Errorf("epoll_wait: %w", err))
		}
		return ready
	}
	for _, event := range p.events[:n] {
		if int(event.Fd) != p.bell {
			ready = append(ready, p.byFD[event.Fd])
		}
	}
	return ready
}

func (*epoll) pause(length time.Duration) { lowlevel.Sleep(length - minPause + 1) }

func (p *epoll) wake() {
	var one [8]byte
	binary.NativeEndian.PutUint64(one[:], 1)
	_, _ = lowlevel.Write(p.bell, one[:]) // fails only after 2^64 rings
}

func (p *epoll) close() {
	_ = unix.Close(p.bell)
	_ = unix.Close(p.fd)
}

// attach takes a plain socket away from Go's own poller, by way of a duplicate.
func (p *epoll) attach(c *Conn, accepted net.Conn) (socket, error) {
	plain, isPlain := accepted.(syscall.Conn)
	if !isPlain {
		return newPumpedSocket(c, accepted), nil
	}
	defer func() { _ = accepted.Close() }()
	raw, err := plain.SyscallConn()
	if err != nil {
		return nil, err
	}
	s := &polledSocket{poller: p}
	controlErr := raw.Control(func(fd uintptr) { s.fd, err = unix.FcntlInt(fd, unix.F_DUPFD_CLOEXEC, 0) })
	if err := errors.Join(err, controlErr); err != nil {
		return nil, err
	}
	p.byFD = append(p.byFD, make([]*Conn, max(0, s.fd+1-len(p.byFD)))...)
	p.byFD[s.fd] = c
	return s, nil
}

type polledSocket struct {
	poller *epoll
	fd     int
	events uint32
	lent   net.Conn
}

func (s *polledSocket) descriptor() int { return s.fd }

func (s *polledSocket) read(into []byte) (int, error) {
	n, err := lowlevel.Receive(s.fd, into)
	if n == 0 && err == nil {
		return 0, io.EOF
	}
	return n, translate(err)
}

func (s *polledSocket) write(data []byte) (int, error) {
	n, err := lowlevel.Send(s.fd, data)
	return n, translate(err)
}

func translate(err error) error {
	if err != nil && (errors.Is(err, unix.EAGAIN) || errors.Is(err, unix.EINTR)) {
		return errWouldBlock
	}
	return err
}

// watch removes a socket of which nothing is wanted, since epoll would go on
// reporting its hang-up.
func (s *polledSocket) watch(reading, writing bool) error {
	var events uint32
	if reading {
		events |= unix.EPOLLIN
	}
	if writing {
		events |= unix.EPOLLOUT
	}
	operation := unix.EPOLL_CTL_MOD
	switch {
	case events == s.events:
		return nil
	case events == 0:
		operation = unix.EPOLL_CTL_DEL
	case s.events == 0:
		operation = unix.EPOLL_CTL_ADD
	}
	s.events = events
	return unix.EpollCtl(s.poller.fd, operation, s.fd, &unix.EpollEvent{Events: events, Fd: int32(s.fd)})
}

// lend gives a duplicate back to Go's own poller.
func (s *polledSocket) lend() (conn net.Conn, unread io.Reader, err error) {
	if err := s.watch(false, false); err != nil {
		return nil, nil, err
	}
	duplicate, err := unix.FcntlInt(uintptr(s.fd), unix.F_DUPFD_CLOEXEC, 0)
	if err != nil {
		return nil, nil, err
	}
	file := os.NewFile(uintptr(duplicate), "socket")
	s.lent, err = net.FileConn(file)
	return s.lent, io.MultiReader(), errors.Join(err, file.Close())
}

func (s *polledSocket) close() {
	if s.lent != nil {
		_ = s.lent.Close() // the borrower may have
	}
	_ = s.watch(false, false) // closing alone would leave it polled while a duplicate lives
	s.poller.byFD[s.fd] = nil
	_ = unix.Close(s.fd)
}
