package replication

import (
	"context"
	"errors"
	"math"
	"slices"
	"strings"
	"time"

	cmd "redoubt/internal/command"
	"redoubt/internal/config"
)

// failover is a primary's change of places with a replica. Writes wait throughout.
type failover struct {
	target  config.Endpoint // zero for whichever replica catches up first
	timeout time.Duration   // zero is for ever
	force   bool            // to go ahead after the timeout

	cancel       context.CancelFunc
	resumeWrites func()
	demoted      bool // the target is being asked to take over
}

func parseFailover(c *cmd.Context) (*failover, error) {
	f := new(failover)
	for args := c.Args[1:]; len(args) > 0; {
		switch option := cmd.Lower(args[0]); {
		case option == "timeout" && len(args) > 1 && f.timeout == 0:
			ms, err := cmd.Int(args[1])
			if err != nil {
				return nil, err
			} else if ms <= 0 {
				return nil, cmd.Error("ERR FAILOVER timeout must be greater than 0")
			}
			f.timeout, args = time.Duration(min(ms, math.MaxInt64/int64(time.Millisecond)))*time.Millisecond, args[2:]
		case option == "to" && len(args) > 2 && f.target.Host == "":
			port, err := cmd.Int(args[2])
			if err != nil {
				return nil, err
			}
			f.target, args = config.Endpoint{Host: string(args[1]), Port: int(port)}, args[3:]
		case option == "force" && !f.force:
			f.force, args = true, args[1:]
		default:
			return nil, cmd.ErrSyntax
		}
	}
	return f, nil
}

func (f *failover) isTarget(r *replica) bool {
	return f.target.Host == "" || r.address.Port == f.target.Port && strings.EqualFold(r.address.Host, f.target.Host)
}

func (m *Manager) startFailover(c *cmd.Context) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if c.Keys.HasSlots() {
		return cmd.Error("ERR FAILOVER not allowed in cluster mode. Use CLUSTER FAILOVER command instead.")
	} else if m.member != nil {
		return cmd.Error("ERR FAILOVER not allowed in a group. Use GROUP FAILOVER, or redoubt failover.")
	}
	if len(c.Args) == 2 && cmd.Is(c.Args[1], "abort") {
		if m.failover == nil {
			return cmd.Error("ERR No failover in progress.")
		}
		m.endFailover(errors.New("FAILOVER ABORT"))
		c.Reply.OK()
		return nil
	}
	f, err := parseFailover(c)
	if err != nil {
		return err
	}
	switch at := slices.IndexFunc(m.replicas, f.isTarget); {
	case m.failover != nil:
		return cmd.Error("ERR FAILOVER already in progress.")
	case m.link != nil:
		return cmd.Error("ERR FAILOVER is not valid when server is a replica.")
	case len(m.replicas) == 0:
		return cmd.Error("ERR FAILOVER requires connected replicas.")
	case f.force && (f.timeout == 0 || f.target.Host == ""):
		return cmd.Error("ERR FAILOVER with force option requires both a timeout and target HOST and IP.")
	case at < 0:
		return cmd.Error("ERR FAILOVER target HOST and PORT is not a replica.")
	case f.target.Host != "" && m.replicas[at].state != online:
		return cmd.Error("ERR FAILOVER target replica is not online.")
	}
	var ctx context.Context
	ctx, f.cancel = context.WithCancel(m.ctx)
	m.failover, f.resumeWrites = f, m.Engine.HoldWrites()
	m.spawn(func() { m.handOver(ctx, f) })
	c.Reply.OK()
	return nil
}

// handOver makes the server a replica of the target, once that has all of the log.
func (m *Manager) handOver(ctx context.Context, f *failover) {
	patience := ctx
	if f.timeout > 0 {
		var cancel context.CancelFunc
		patience, cancel = context.WithTimeout(ctx, f.timeout)
		defer cancel()
	}
	caughtUp := func() int {
		end := m.endOffset()
		return slices.IndexFunc(m.replicas, func(r *replica) bool { return f.isTarget(r) && r.state == online && r.hasAcked && r.acked >= end })
	}
	for settled := false; !settled && ctx.Err() == nil; {
		m.askForAcks(m.endOffset())
		late := m.await(patience, func() bool { return caughtUp() >= 0 })
		_ = m.Engine.WhenNotBusy(ctx, func() { // an error ends the loop
			m.mu.Lock()
			defer m.mu.Unlock()
			at := caughtUp() // a read may have expired a key since
			if settled = at >= 0 || late != nil; at >= 0 {
				f.target = m.replicas[at].address
			}
			if at >= 0 || late != nil && f.force {
				next := m.newLink(f.target)
				next.ordered, next.failover, f.demoted = true, f, true
				m.follow(next)
			} else if late != nil {
				m.endFailover(errors.New("no replica caught up in time"))
			}
		})
	}
}

// concludeFailover takes the target's answer.
func (m *Manager) concludeFailover(f *failover, err error) {
	_ = m.Engine.WhenNotBusy(m.ctx, func() { // or else the server is stopping
		m.mu.Lock()
		defer m.mu.Unlock()
		if m.failover == f {
			m.endFailover(err)
		}
	})
}

// endFailover goes back to being the primary unless err is nil. The caller holds every lock, and mu.
func (m *Manager) endFailover(err error) {
	f := m.failover
	if m.failover = nil; err != nil {
		if m.Logger.Warn("The failover is given up", "cause", err); f.demoted {
			m.promote()
		}
	}
	f.cancel()
	f.resumeWrites()
}
