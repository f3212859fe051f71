package migrate

import (
	"context"
	"errors"
	"net"
	"os"
	"strconv"
	"sync"
	"syscall"
	"time"

	"redoubt/internal/config"
	"redoubt/internal/remote"
)

const (
	idleTime = 10 * time.Second
	maxIdle  = 64
)

// target tells connections apart. One that has logged in serves only a MIGRATE that logs in too.
type target struct {
	address         string
	withTLS, logsIn bool
}

type connection struct {
	*remote.Conn
	db string // empty until one is selected
}

// send runs a transfer, on the connection of the last one if that is still open.
func (m *Migrator) send(t *transfer) error {
	to := target{address: net.JoinHostPort(t.host, t.port), logsIn: t.credentials != nil}
	to.withTLS = m.Settings.Current().TLS.InCluster || m.IsTLSPeer != nil && m.IsTLSPeer(to.address)
	conn := m.idle.take(to)
	err := m.sendOn(conn, to, t)
	failure, broken := errors.AsType[*ioError](err)
	wasClosedWhileIdle := broken && conn != nil && !errors.Is(failure.cause, os.ErrDeadlineExceeded) && t.acknowledged == nil && t.refusal == nil
	if wasClosedWhileIdle {
		err = m.sendOn(nil, to, t)
		failure, broken = errors.AsType[*ioError](err)
	}
	if broken { // Redis's replies have no room for the cause
		m.Logger.Warn("A MIGRATE failed", "target", to.address, "cause", failure.cause)
		return failure.reply
	}
	return err
}

func (m *Migrator) sendOn(conn *connection, to target, t *transfer) (err error) {
	if conn == nil {
		if conn, err = m.dial(to, t.request); err != nil {
			return err
		}
	}
	timeout := t.timeout // so that an idle connection does not keep the request alive
	conn.Timeout = func() time.Duration { return timeout }
	if err = t.run(conn); isBroken(err) {
		_ = conn.Close() // late replies would pass for those of the next transfer
	} else {
		m.idle.put(to, conn)
	}
	return err
}

func (m *Migrator) dial(to target, r *request) (*connection, error) {
	if !config.IsHost(r.host) {
		return nil, &ioError{errConnecting, errors.New("the host is not a name or an address")}
	}
	if _, err := strconv.ParseUint(r.port, 10, 16); err != nil {
		return nil, &ioError{errWriting, errors.New("the port is not a number up to 65535")}
	}
	dialer, err := m.Dialer(to.withTLS)
	if err != nil {
		return nil, &ioError{errConnecting, err}
	}
	dialer.Timeout = r.timeout
	switch conn, err := dialer.Dial(context.Background(), to.address); {
	case errors.Is(err, syscall.ECONNREFUSED): // which Redis notices only when it writes
		return nil, &ioError{errWriting, err}
	case err != nil:
		return nil, &ioError{errConnecting, err}
	default:
		return &connection{Conn: conn}, nil
	}
}

// pool keeps a connection to each recent target, since resharding calls MIGRATE in a loop.
type pool struct {
	mu   sync.Mutex
	idle map[target]*idleConnection
}

type idleConnection struct {
	*connection
	expiry *time.Timer
}

func (p *pool) size() int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return len(p.idle)
}

// take returns nil if there is none.
func (p *pool) take(to target) *connection {
	p.mu.Lock()
	defer p.mu.Unlock()
	kept := p.idle[to]
	if kept == nil {
		return nil
	}
	delete(p.idle, to)
	kept.expiry.Stop()
	return kept.connection
}

func (p *pool) put(to target, conn *connection) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.idle[to] != nil || len(p.idle) == maxIdle {
		_ = conn.Close()
		return
	}
	if p.idle == nil {
		p.idle = map[target]*idleConnection{}
	}
	kept := &idleConnection{connection: conn}
	p.idle[to], kept.expiry = kept, time.AfterFunc(idleTime, func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		if p.idle[to] == kept { // or else it was taken as the time ran out
			delete(p.idle, to)
			_ = conn.Close()
		}
	})
}
