package replication

import (
	"time"

	"redoubt/internal/config"
	"redoubt/internal/control"
	"redoubt/internal/store"
)

// Status is what INFO and ROLE report.
type Status struct {
	Link     *LinkStatus // nil on a primary
	Replicas []ReplicaStatus
	// GoodReplicas is negative unless min-replicas-to-write is in force.
	GoodReplicas  int
	FailoverState string

	History              *store.History
	Offset, OldestOffset int64

	Syncs
	InputBytes, OutputBytes int64
}

// LinkStatus describes a replica's link to its primary.
type LinkStatus struct {
	Primary         config.Endpoint
	State           string
	IsUp, IsSyncing bool
	Offset          int64
	Silence         time.Duration
	DownSince       time.Time // zero if it has never been up
	Err             error

	SnapshotBytes, SnapshotReadBytes int64 // the first is negative if it is not known
}

// ReplicaStatus describes a replica of this server.
type ReplicaStatus struct {
	Address config.Endpoint
	State   string
	Offset  int64
	Silence time.Duration
}

// Status never waits for the disk or the network.
func (m *Manager) Status() Status {
	m.mu.Lock()
	defer m.mu.Unlock()
	now, history := time.Now(), m.Store.History()
	status := Status{
		GoodReplicas: -1, FailoverState: "no-failover",
		History: history, OldestOffset: history.OffsetOf(m.Store.Oldest()), Offset: m.endOffset(),
		Syncs: m.syncs, InputBytes: m.inputBytes.Load(), OutputBytes: m.outputBytes.Load(),
	}
	if m.needsReplicas() {
		status.GoodReplicas = m.countGoodReplicas(now)
	}
	if m.failover != nil {
		if status.FailoverState = "waiting-for-sync"; m.failover.demoted {
			status.FailoverState = "failover-in-progress"
		}
	}
	for _, r := range m.replicas {
		status.Replicas = append(status.Replicas, ReplicaStatus{r.address, string(r.state), r.acked, now.Sub(r.heardAt)})
	}
	if l := m.link; l != nil {
		status.Link = &LinkStatus{
			Primary: l.primary, State: string(l.state), IsUp: l.state == streaming, IsSyncing: l.state == syncing,
			Offset: m.copied.Offset.Load(), Silence: now.Sub(time.UnixMilli(l.heardAtMs.Load())), DownSince: l.downSince, Err: l.err,
			SnapshotBytes: l.snapshotBytes.Load(), SnapshotReadBytes: l.readBytes.Load(),
		}
	} else if m.member != nil && m.member.admission == control.Refused {
		// It may have been replaced unawares, and a balancer that looks for role:master must leave it.
		status.Link = &LinkStatus{Primary: noPrimary, State: string(connecting), Offset: status.Offset}
	}
	return status
}

// ResetStats starts the totals again from zero.
func (m *Manager) ResetStats() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.syncs = Syncs{}
	m.inputBytes.Store(0)
	m.outputBytes.Store(0)
}
