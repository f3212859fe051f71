package replication

import (
	"context"
	"errors"
	"time"

	cmd "redoubt/internal/command"
	"redoubt/internal/engine"
	"redoubt/internal/resp"
)

const errLogOff cmd.Error = "ERR WAITAOF cannot be used when numlocal is set but appendonly is disabled."

func (m *Manager) isReplica() bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.link != nil
}

func (m *Manager) wait(c *cmd.Context) error {
	if m.isReplica() {
		return cmd.Error("ERR WAIT cannot be used with replica instances. Please also note that since Redis 4.0 if a replica is " +
			"configured to be writable (which is not the default) writes to replicas are just local and are not propagated.")
	}
	wanted, err := cmd.Int(c.Args[1])
	if err != nil {
		return err
	}
	timeout, err := c.TimeoutInMilliseconds(c.Args[2])
	if err != nil {
		return err
	}
	offset := m.Store.History().OffsetOf(engine.ClientOf(c).Seen())
	count := func() int { return m.countReplicas(func(r *replica) bool { return r.acked >= offset }) }
	m.replyWhen(c, waiting{
		offset: offset, timeout: timeout,
		done:  func() bool { return int64(count()) >= wanted },
		reply: func(out *resp.Writer) { out.Int(count()) },
	})
	return nil
}

func (m *Manager) waitForDisks(c *cmd.Context) error {
	wantedHere, err := zeroOrOne(c.Args[1])
	if err != nil {
		return err
	}
	wanted, err := cmd.IntAtLeast(c.Args[2], 0, cmd.Error("ERR value is out of range, must be positive"))
	if err != nil {
		return err
	}
	timeout, err := c.TimeoutInMilliseconds(c.Args[3])
	switch {
	case err != nil:
		return err
	case m.isReplica():
		return cmd.Error("ERR WAITAOF cannot be used with replica instances. Please also note that writes to replicas are just local and are not propagated.")
	case wantedHere == 1 && !m.Settings.Current().AppendOnly:
		return errLogOff
	}
	position := engine.ClientOf(c).Seen()
	offset := m.Store.History().OffsetOf(position)
	count := func() int { return m.countReplicas(func(r *replica) bool { return r.hasSynced && r.synced >= offset }) }
	isSynced := func() bool {
		synced, hasLog := m.Store.Synced()
		return hasLog && synced >= position
	}
	isInVain := func() bool { return wantedHere == 1 && !m.appendOnly }
	m.replyWhen(c, waiting{
		offset: offset, timeout: timeout, needsSync: wantedHere == 1 && !isSynced(),
		done: func() bool { return isInVain() || int64(count()) >= wanted && (wantedHere == 0 || isSynced()) },
		reply: func(out *resp.Writer) {
			if isInVain() {
				out.Error(errLogOff.Error())
				return
			}
			out.Array(2)
			out.Flag(isSynced())
			out.Int(count())
		},
	})
	return nil
}

// waiting is a WAIT or a WAITAOF. Its functions are called with mu held.
type waiting struct {
	offset    int64
	timeout   time.Duration // zero is for ever
	needsSync bool
	done      func() bool
	reply     func(*resp.Writer)
}

func (m *Manager) replyWhen(c *cmd.Context, w waiting) {
	m.mu.Lock()
	defer m.mu.Unlock()
	client := engine.ClientOf(c)
	if w.done() || !client.MayBlock() {
		w.reply(&c.Reply)
		return
	}
	if w.needsSync {
		m.spawn(func() {
			_ = m.Store.Sync() // the reply shows a failure
			m.mu.Lock()
			defer m.mu.Unlock()
			m.announce()
		})
	}
	client.Block(func(ctx context.Context, out *resp.Writer) {
		if w.timeout > 0 {
			var cancel context.CancelFunc
			ctx, cancel = context.WithTimeout(ctx, w.timeout)
			defer cancel()
		}
		m.askForAcks(w.offset)
		_ = m.await(ctx, w.done) // the reply says how far it came
		m.mu.Lock()
		defer m.mu.Unlock()
		w.reply(out)
	})
}

// askForAcks has the replicas say when they have come to an offset, rather than within a second.
func (m *Manager) askForAcks(offset int64) {
	m.mu.Lock()
	end := m.endOffset()
	isNeeded := (offset > m.askedAt || m.askedAt > end) && m.countReplicas(func(r *replica) bool { return r.member == nil && r.acked < offset }) > 0
	if isNeeded {
		m.askedAt = end
	}
	m.mu.Unlock()
	if isNeeded {
		m.Engine.TellReplicas("REPLCONF", "GETACK", "*")
	}
}

// ErrShutdownAborted is what Drain returns after SHUTDOWN ABORT.
var ErrShutdownAborted = errors.New("the shutdown was aborted")

// Drain gives the replicas of a server that has stopped writes the time to catch up.
func (m *Manager) Drain() error {
	ctx, abort := context.WithCancelCause(m.ctx)
	defer abort(nil)
	ctx, cancel := context.WithTimeout(ctx, m.currentSettings().ShutdownTimeout)
	defer cancel()
	m.setEndDrain(abort)
	defer m.setEndDrain(nil)

	end := m.endOffset()
	if m.Store.Flush(); m.member != nil {
		end = m.Store.History().OffsetOf(m.Store.Committed()) // no more can be sent
	}
	m.askForAcks(end)
	err := m.await(ctx, func() bool {
		return m.countReplicas(func(r *replica) bool { return r.usesOffset && r.member == nil && r.acked < end }) == 0
	})
	if errors.Is(err, context.DeadlineExceeded) {
		m.Logger.Warn("Shutting down although a replica lacks the last writes, since shutdown-timeout has passed")
		return nil
	}
	return err
}

func (m *Manager) setEndDrain(end context.CancelCauseFunc) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.endDrain = end
}

// AbortDrain reports whether there was one.
func (m *Manager) AbortDrain() bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.endDrain != nil {
		m.endDrain(ErrShutdownAborted)
	}
	return m.endDrain != nil
}
