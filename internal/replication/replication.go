// Package replication makes a server a primary or a replica, in Redis's protocol.
//
// There is no replication buffer. The stream that a primary sends is its log,
// read back once it is committed, and a replica's log is a copy of that stream.
// So a position survives whatever the log survives, on either side, and a slow
// replica costs no memory. store.History says which logs are copies of which.
//
// Each link has goroutines of its own, and blocking sockets. On the event loops
// a link would need no locks, but its signs of life would wait behind commands.
//
// A change of role is made under every lock of the keyspace, which is how no
// command, and no part of a primary's stream, is ever applied under the wrong
// one. Those locks are taken before Manager.mu.
package replication

import (
	"context"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"redoubt/internal/config"
	"redoubt/internal/dataset"
	"redoubt/internal/engine"
	"redoubt/internal/remote"
	"redoubt/internal/store"
)

const tickInterval = 100 * time.Millisecond

// Parts are what a Manager works with. All are set before Prepare.
type Parts struct {
	Settings *config.Live
	Logger   *slog.Logger
	Data     *dataset.Dataset
	Store    *store.Store
	Engine   *engine.Engine
	Nudge    func() // tells the loops that held replies may be due
	Dialer   func(withTLS bool) (remote.Dialer, error)
}

// Manager is a server's part in replication.
type Manager struct {
	Parts
	ctx        context.Context
	stop       context.CancelFunc
	goroutines sync.WaitGroup

	following sync.Mutex // held by the link that is at work

	inputBytes, outputBytes atomic.Int64

	mu         sync.Mutex
	settings   *config.Replication // ahead of Settings during a CONFIG SET
	appendOnly bool                // likewise
	link       *link               // to the primary; nil on a primary
	copied     copied
	replicas   []*replica
	news       chan struct{} // closed and replaced when a replica has said something, come or gone
	askedAt    int64         // the offset up to which the replicas have been asked to acknowledge
	pingedAt   time.Time
	failover   *failover
	endDrain   context.CancelCauseFunc // nil unless a shutdown waits for replicas
	syncs      Syncs
	member     *membership // nil unless the server is in a group
}

// Prepare sets the role that the settings give, before the data is loaded.
func (m *Manager) Prepare() {
	m.ctx, m.stop = context.WithCancel(context.Background())
	m.news, m.settings, m.pingedAt = make(chan struct{}), &m.Settings.Current().Replication, time.Now()
	m.appendOnly = m.Settings.Current().AppendOnly
	if m.Settings.Current().InGroup() {
		m.member, m.link, m.copied.verbatim = new(membership), m.newLink(noPrimary), true
	} else if primary := m.settings.Primary; primary != (config.Endpoint{}) {
		m.link, m.copied.verbatim = m.newLink(primary), m.settings.ReadOnly
	}
	m.updateStanding()
}

// Start comes under every lock, as the data becomes available.
func (m *Manager) Start() {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.link != nil && m.member == nil {
		m.copyFrom(m.Store.End()) // replica-read-only may have changed during the load
		m.startLink(m.link)
	}
	m.spawn(func() {
		defer repeat(tickInterval, m.tick)()
		<-m.ctx.Done()
	})
}

// Stop ends every link, and returns when nothing more will be applied or logged.
func (m *Manager) Stop() {
	m.mu.Lock()
	m.stop()
	m.mu.Unlock()
	m.goroutines.Wait()
}

// spawn runs work unless the Manager has stopped. The caller holds mu.
func (m *Manager) spawn(work func()) {
	if m.ctx.Err() == nil {
		m.goroutines.Go(work)
	}
}

// Reconfigure applies a CONFIG SET, under every lock.
func (m *Manager) Reconfigure(next *config.Config) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.link != nil && next.Replication.ReadOnly && !m.settings.ReadOnly {
		m.Engine.UnblockAll(errDemoted) // a blocked pop was admitted as a write, and is not asked again
	}
	if m.settings = &next.Replication; !m.settings.ReadOnly && m.member == nil {
		m.ownTheLog()
	}
	m.appendOnly = next.AppendOnly
	m.announce()
}

func (m *Manager) currentSettings() *config.Replication { return &m.Settings.Current().Replication }

// updateStanding follows each change to what it reads. The caller holds mu.
func (m *Manager) updateStanding() {
	role := engine.Primary
	if m.link != nil {
		if role = engine.Replica; !m.settings.ReadOnly && !m.copied.verbatim {
			role = engine.WritableReplica
		}
	}
	stale := m.link != nil && m.link.state != streaming && !m.settings.ServeStale
	tooFew := m.link == nil && m.needsReplicas() && m.countGoodReplicas(time.Now()) < m.settings.MinReplicas
	unavailable, frozen := m.member.standing(m.link == nil)
	m.Engine.ChangeStanding(func(s *engine.Standing) {
		s.Role, s.Stale, s.TooFewReplicas, s.HasReplicas, s.Verbatim = role, stale, tooFew, len(m.replicas) > 0, m.copied.verbatim
		s.Unavailable, s.Frozen = unavailable, frozen
	})
}

func (m *Manager) needsReplicas() bool { return m.settings.MinReplicas > 0 && m.settings.MaxLag > 0 }

func (m *Manager) tick() {
	now := time.Now()
	m.mu.Lock()
	for _, r := range m.replicas {
		if err := m.police(r, now); err != nil {
			r.end(err)
		}
	}
	m.updateStanding()
	m.giveUpOnHeldReads(now)
	needsPings := slices.ContainsFunc(m.replicas, func(r *replica) bool { return r.member == nil })
	pingIsDue := needsPings && now.Sub(m.pingedAt) >= m.settings.PingPeriod && !m.Engine.WritesAreHeld()
	if pingIsDue || !needsPings {
		m.pingedAt = now
	}
	m.mu.Unlock()
	if pingIsDue {
		m.Engine.TellReplicas("PING")
	}
}

// announce wakes those who wait for replicas. The caller holds mu.
func (m *Manager) announce() {
	close(m.news)
	m.news = make(chan struct{})
	m.updateStanding()
}

// await returns once done, which it calls with mu held, reports true, or when ctx ends.
func (m *Manager) await(ctx context.Context, done func() bool) error {
	for {
		m.mu.Lock()
		isDone, news := done(), m.news
		m.mu.Unlock()
		if isDone {
			return nil
		}
		select {
		case <-news:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

func (m *Manager) endOffset() int64 { return m.Store.History().OffsetOf(m.Store.Appended()) }
