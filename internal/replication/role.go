package replication

import (
	"strings"

	cmd "redoubt/internal/command"
	"redoubt/internal/config"
	"redoubt/internal/engine"
	"redoubt/internal/numeric"
	"redoubt/internal/store"
)

const errDemoted cmd.Error = "UNBLOCKED force unblock from blocking operation, instance state changed (master -> replica?)"

// copied is how much of a primary's stream the data reflects. It outlasts any one link.
type copied struct {
	id string // of the stream; empty if only a full sync will do
	engine.Progress

	// verbatim says that the log is a copy of the stream. A replica that takes
	// clients' writes logs under a history of its own instead, as a primary does,
	// and so remembers its place in the stream only while it runs.
	verbatim bool

	// unplaced says that the place is where the server's own log ends, and has yet to be read. The
	// command that demotes it is too early for that: a transaction around it logs its writes afterwards.
	unplaced bool
}

func (c *copied) startFrom(origin store.Origin, db int) {
	c.id, c.DB, c.unplaced = origin.ID, db, false
	c.Offset.Store(origin.Offset)
}

// copyFrom follows a load of the data as it was at a place in a stream. The caller holds every lock, and mu.
func (m *Manager) copyFrom(origin store.Origin) {
	m.copied.startFrom(origin, m.Data.StreamDB())
	if m.copied.verbatim = true; m.member != nil {
		m.fallOutOfStep()
	} else if !m.settings.ReadOnly {
		m.ownTheLog()
	}
	m.updateStanding()
}

// ownTheLog lets the server log writes of its own. The caller holds every lock, and mu.
func (m *Manager) ownTheLog() {
	if m.copied.verbatim {
		m.copied.verbatim = false
		m.Store.Diverge()
	}
}

// promote makes a replica a primary. The caller holds every lock, and mu.
func (m *Manager) promote() {
	m.link.stop()
	m.link = nil
	m.ownTheLog()
	m.Settings.SetPrimary(config.Endpoint{})
	m.updateStanding()
	m.Logger.Info("Now a primary", "offset", m.endOffset())
}

// follow makes the server a replica, over a link that it then starts. The caller holds every lock, and mu.
func (m *Manager) follow(next *link) {
	if m.link != nil {
		m.link.stop()
	} else {
		m.copied.id, m.copied.unplaced, m.copied.verbatim = "", true, m.settings.ReadOnly
		m.copied.Offset.Store(m.endOffset())
		m.Engine.UnblockAll(errDemoted)
	}
	m.link = next
	m.Settings.SetPrimary(next.primary)
	m.updateStanding()
	m.startLink(next)
	m.Logger.Info("Now a replica", "primary", next.primary.String())
}

func (m *Manager) replicaOf(c *cmd.Context) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if c.Keys.HasSlots() {
		return cmd.Error("ERR REPLICAOF not allowed in cluster mode.")
	} else if m.member != nil {
		return cmd.Error("ERR REPLICAOF not allowed in a group, which chooses its own primary; see redoubt failover.")
	}
	if m.failover != nil {
		return cmd.Error("ERR REPLICAOF not allowed while failing over.")
	}
	if cmd.Is(c.Args[1], "no") && cmd.Is(c.Args[2], "one") {
		if m.link != nil {
			m.promote()
		}
		c.Reply.OK()
		return nil
	}
	port, ok := numeric.ParseInt(c.Args[2])
	primary := config.Endpoint{Host: string(c.Args[1]), Port: int(port)}
	switch l := m.link; {
	case !ok || port < 0 || port > 65535:
		return cmd.Error("ERR Invalid master port")
	case !config.IsHost(primary.Host):
		return cmd.Error("ERR Invalid master host")
	case l != nil && l.refusedID == "" && l.primary.Port == primary.Port && strings.EqualFold(l.primary.Host, primary.Host):
		c.Reply.Status("OK Already connected to specified master")
		return nil
	}
	next := m.newLink(primary)
	next.ordered = true
	m.follow(next)
	c.Reply.OK()
	return nil
}

func (m *Manager) role(c *cmd.Context) error {
	status := m.Status()
	if l := status.Link; l != nil {
		c.Reply.Array(5)
		c.Reply.BulkStrings("slave", l.Primary.Host)
		c.Reply.Int(l.Primary.Port)
		if c.Reply.BulkString(l.State); l.IsUp {
			c.Reply.Int64(l.Offset)
		} else {
			c.Reply.Int(-1)
		}
		return nil
	}
	c.Reply.Array(3)
	c.Reply.BulkString("master")
	c.Reply.Int64(status.Offset)
	listed, start := 0, c.Reply.Mark()
	for _, r := range status.Replicas {
		if r.State == string(online) {
			listed++
			c.Reply.Array(3)
			c.Reply.BulkString(r.Address.Host)
			c.Reply.BulkInt(int64(r.Address.Port))
			c.Reply.BulkInt(r.Offset)
		}
	}
	c.Reply.Insert(start, func() { c.Reply.Array(listed) })
	return nil
}
