package replication

import (
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"time"

	cmd "redoubt/internal/command"
	"redoubt/internal/engine"
	"redoubt/internal/numeric"
	"redoubt/internal/remote"
	"redoubt/internal/resp"
	"redoubt/internal/store"
)

// replicaState is by Redis's names.
type replicaState string

const (
	awaitingSnapshot replicaState = "wait_bgsave"
	takingSnapshot   replicaState = "send_bulk"
	online           replicaState = "online"
)

// replica is a connection that this server sends its log to.
type replica struct {
	greeting
	after      store.Origin // what it has already
	usesOffset bool         // it asked with PSYNC, and will acknowledge
	member     *syncRequest // nil unless it is in the group
	conn       *remote.Conn
	end        context.CancelCauseFunc

	// Manager.mu guards these.
	state         replicaState
	feed          *store.Feed
	hasAcked      bool
	hasSynced     bool // one without a log never says so
	acked, synced int64
	heardAt       time.Time
}

// sync holds every lock, as PSYNC FAILOVER changes the role.
func (m *Manager) sync(c *cmd.Context) error {
	r := &replica{greeting: *greetingOf(c), usesOffset: len(c.Args) > 1, state: awaitingSnapshot}
	if r.usesOffset {
		next, err := cmd.Int(c.Args[2])
		if err != nil {
			return err
		}
		r.after = store.Origin{ID: string(c.Args[1]), Offset: next - 1}
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if len(c.Args) > 3 && cmd.Is(c.Args[3], "failover") {
		if m.member != nil {
			return cmd.Error("ERR PSYNC FAILOVER can't be sent to a member of a group.")
		}
		if m.link == nil {
			return cmd.Error("ERR PSYNC FAILOVER can't be sent to a master.")
		} else if r.after.ID != m.copied.id {
			return cmd.Error("ERR PSYNC FAILOVER replid must match my replid.")
		}
		m.promote()
	}
	switch {
	case m.failover != nil:
		return cmd.Error("NOMASTERLINK Can't SYNC while failing over")
	case m.link != nil && m.link.state != streaming:
		return cmd.Error("NOMASTERLINK Can't SYNC while not connected with my master")
	}
	engine.ClientOf(c).BecomeReplica(func(conn net.Conn) { m.serve(r, conn) })
	return nil
}

func (m *Manager) serve(r *replica, conn net.Conn) {
	ctx, end := context.WithCancelCause(m.ctx)
	defer end(nil)
	context.AfterFunc(ctx, func() { _ = conn.Close() })
	r.end, r.conn = end, remote.Wrap(countingConn{conn, m}, m.timeout)

	m.mu.Lock()
	if ctx.Err() != nil {
		m.mu.Unlock()
		return
	}
	m.goroutines.Add(1)
	defer m.goroutines.Done()
	m.replicas, r.heardAt = append(m.replicas, r), time.Now()
	m.announce()
	m.mu.Unlock()

	go func() { end(m.listen(r, conn)) }()
	if r.member != nil {
		end(m.sendToMember(ctx, r))
	} else {
		end(m.send(ctx, r))
	}

	m.mu.Lock()
	m.replicas = slices.DeleteFunc(m.replicas, func(other *replica) bool { return other == r })
	m.announce()
	m.mu.Unlock()
	if r.feed != nil {
		r.feed.Close()
	}
	if cause := context.Cause(ctx); !errors.Is(cause, context.Canceled) {
		m.Logger.Info("The link to a replica has ended", "replica", r.address.String(), "cause", cause)
	}
}

func (m *Manager) timeout() time.Duration { return m.currentSettings().Timeout }

// listen takes a replica's acknowledgements, and passes over whatever else it says.
func (m *Manager) listen(r *replica, conn net.Conn) error {
	const maxRequestBytes = 1 << 10
	parser := resp.Parser{MaxArgBytes: maxRequestBytes}
	var args [][]byte
	return remote.ReadUnits(conn, maxRequestBytes, maxRequestBytes, func(input []byte) (consumed int, err error) {
		for size := 1; size > 0 && err == nil; consumed += size {
			if args, size, err = parser.Next(input[consumed:], args[:0]); size > 0 {
				m.hear(r, args)
			}
		}
		return consumed, err
	})
}

func (m *Manager) hear(r *replica, args [][]byte) {
	if acked, isAck := m.takeAck(r, args); isAck && r.member != nil {
		m.member.Acked(r.member.Epoch, r.member.Member, acked)
	}
}

func (m *Manager) takeAck(r *replica, args [][]byte) (acked int64, isAck bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	r.heardAt = time.Now() // while it loads, a replica sends only empty lines
	if len(args) >= 3 && cmd.Is(args[0], "replconf") && cmd.Is(args[1], "ack") {
		offset, _ := numeric.ParseInt(args[2])
		if r.hasAcked, r.acked = true, max(r.acked, offset); len(args) >= 5 && cmd.Is(args[3], "fack") {
			offset, _ = numeric.ParseInt(args[4])
			r.hasSynced, r.synced = true, max(r.synced, offset)
		}
		m.announce()
		return r.acked, r.state != awaitingSnapshot
	}
	return 0, false
}

// police returns why a replica is to be dropped, or nil. The caller holds mu.
func (m *Manager) police(r *replica, now time.Time) error {
	if r.state == online && r.usesOffset && now.Sub(r.heardAt) > m.settings.Timeout {
		return errors.New("it has been silent for longer than repl-timeout")
	}
	limit := m.Settings.Current().OutputLimits.Replica.HardBytes
	if r.feed != nil && limit > 0 && r.feed.HeldBytes() > max(limit, m.settings.BacklogBytes) {
		return fmt.Errorf("it is more than %d bytes behind, which only memory can hold while the log is off: "+
			"turn appendonly on, or raise client-output-buffer-limit for replicas", limit)
	}
	return nil
}

// countGoodReplicas is called with mu held.
func (m *Manager) countGoodReplicas(now time.Time) int {
	return m.countReplicas(func(r *replica) bool { return now.Sub(r.heardAt).Truncate(time.Second) <= m.settings.MaxLag })
}

// countReplicas counts among those that have loaded their snapshot. The caller holds mu.
func (m *Manager) countReplicas(counts func(*replica) bool) (count int) {
	for _, r := range m.replicas {
		if r.state == online && r.hasAcked && !r.isBackup && counts(r) {
			count++
		}
	}
	return count
}
