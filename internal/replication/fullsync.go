package replication

import (
	"context"
	"fmt"
	"io"
	"time"

	"redoubt/internal/remote"
	"redoubt/internal/store"
)

// fullSync replaces the data with the primary's snapshot.
//
// A replica that has data checks the whole snapshot on its way to the disk, and
// serves the old data meanwhile. Loading the new beside the old would be sooner
// done, but takes twice the memory.
func (m *Manager) fullSync(ctx context.Context, l *link, conn *remote.Conn, lineage store.Lineage) error {
	origin := lineage[0]
	m.mu.Lock()
	refused, guarded := l.refusedID == origin.ID, m.mustGuard(l, origin)
	m.mu.Unlock()
	if refused {
		return errWouldErase(l)
	}
	l.snapshotBytes.Store(-1)
	l.readBytes.Store(0)
	m.setLinkState(l, syncing)
	defer keepAlive(conn)()
	content, sizeBytes, err := conn.Snapshot()
	if err != nil {
		return fmt.Errorf("waiting for the primary's snapshot: %w", err)
	}
	l.snapshotBytes.Store(sizeBytes)
	started := time.Now()
	m.Logger.Info("Receiving a snapshot", "primary", l.primary.String())

	r := store.Replacement{Origin: origin, Earlier: lineage[1:], Primary: l.primary.String()}
	m.Data.WithAllKeys(func() { r.Direct = m.Data.IsEmpty() })
	r.Receive = func(ctx context.Context, file io.Writer) (err error) {
		defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
		defer m.reportProgress(l)()
		source, keys := io.TeeReader(meter{content, m, l}, file), 0
		if r.Direct {
			_, err = m.Data.LoadSnapshot(source)
		} else {
			keys, err = m.Data.CheckSnapshot(source)
		}
		if err == nil {
			_, err = io.Copy(io.Discard, source) // only its end says that the primary has committed it
		}
		if err == nil && guarded && !r.Direct {
			err = m.guard(l, origin, keys)
		}
		return err
	}
	err = m.Engine.ReplaceData(ctx, r, func() {
		m.mu.Lock()
		defer m.mu.Unlock()
		m.copyFrom(origin)
	})
	if err != nil {
		return fmt.Errorf("the data stays as it was, since the primary's snapshot cannot be used: %w", err)
	}
	m.Logger.Info("Loaded the primary's snapshot", "bytes", l.readBytes.Load(), "offset", origin.Offset, "took", time.Since(started).Round(time.Millisecond))
	return nil
}

// mustGuard reports that another history has appeared at the address that was
// being followed, and that no operator has asked for it. The caller holds mu.
func (m *Manager) mustGuard(l *link, origin store.Origin) bool {
	h := m.Store.History()
	isKnown := origin.ID == m.copied.id || origin.ID == h.ID // the first is forgotten when the stream cannot be applied
	return l.member == nil && !l.ordered && !isKnown && h.IsReplicated() && (h.Primary == "" || h.Primary == l.primary.String())
}

// guard tells a primary that has lost its data from one that has only restarted.
// To wait for one that is quite empty would not do: its clients are back before its replicas.
func (m *Manager) guard(l *link, origin store.Origin, keys int) error {
	if m.Data.CountLiveKeys(2*keys+1) <= 2*keys {
		return nil
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	l.refusedID = origin.ID
	return errWouldErase(l)
}

func errWouldErase(l *link) error {
	return fmt.Errorf("the primary has started a new history with less than half of this replica's keys, as if it had lost its data. "+
		"To keep them, run REPLICAOF NO ONE here and have the primary follow this server; to give them up, run REPLICAOF %s %d again",
		l.primary.Host, l.primary.Port)
}

func (m *Manager) reportProgress(l *link) (stop func()) {
	const interval = 3 * time.Second
	return repeat(interval, func() {
		m.Logger.Info("Receiving a snapshot", "primary", l.primary.String(), "bytes", l.readBytes.Load())
	})
}
