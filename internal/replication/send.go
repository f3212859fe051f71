package replication

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"io"
	"time"

	"redoubt/internal/rdb"
	"redoubt/internal/store"
)

const sendBufferBytes = 256 << 10

// Syncs counts the requests of replicas, by their outcome.
type Syncs struct{ Full, Partial, PartialRefused int64 }

// send brings a replica up to date, and keeps it so. It returns nil only to one that wants no more than a snapshot.
func (m *Manager) send(ctx context.Context, r *replica) error {
	continues, err := m.tryToContinue(ctx, r)
	if err == nil && !continues {
		err = m.sendSnapshot(ctx, r)
	}
	if err != nil || r.snapshotOnly {
		return err
	}
	m.setState(r, online, r.feed)
	if !continues && r.takesMark {
		// Redis looks for the mark only at the end of what it has read, so nothing may follow until it has loaded.
		if err := m.await(ctx, func() bool { return r.hasAcked }); err != nil {
			return err
		}
	}
	out := bufio.NewWriterSize(r.conn, sendBufferBytes)
	for {
		piece, err := r.feed.Next()
		if err == nil {
			_, err = out.Write(piece.Bytes)
		}
		if err == nil && !r.feed.Ready() {
			err = out.Flush()
		}
		if err != nil {
			return err
		}
	}
}

func (m *Manager) setState(r *replica, state replicaState, feed *store.Feed) {
	m.mu.Lock()
	defer m.mu.Unlock()
	r.state, r.feed, r.heardAt = state, feed, time.Now()
	m.announce()
}

func (m *Manager) count(outcome *int64) {
	m.mu.Lock()
	defer m.mu.Unlock()
	*outcome++
}

func (m *Manager) tryToContinue(ctx context.Context, r *replica) (continues bool, err error) {
	if !r.usesOffset || r.after.ID == "?" || r.snapshotOnly {
		return false, nil
	}
	feed, refusal := m.Store.Follow(ctx, r.after)
	if refusal != nil {
		m.count(&m.syncs.PartialRefused)
		m.Logger.Info("A replica cannot go on from where it is", "replica", r.address.String(), "offset", r.after.Offset, "cause", refusal)
		return false, nil
	}
	m.count(&m.syncs.Partial)
	m.setState(r, online, feed)
	m.Logger.Info("A replica goes on from where it was", "replica", r.address.String(), "offset", r.after.Offset, "bytes_behind", m.endOffset()-r.after.Offset)
	reply := "+CONTINUE"
	if r.learnsNewID {
		reply += " " + feed.Start.ID
	}
	_, err = io.WriteString(r.conn, reply+"\r\n")
	return true, err
}

// snapshot is a store.Export, or stands in for one.
type snapshot interface {
	io.Reader
	Size() (int64, error)
	Close()
}

func (m *Manager) sendSnapshot(ctx context.Context, r *replica) error {
	m.count(&m.syncs.Full)
	m.Logger.Info("Sending a snapshot", "replica", r.address.String())
	started, stopSigns := time.Now(), keepAlive(r.conn)
	content, feed, err := m.openSnapshot(ctx, r)
	if stopSigns(); err != nil {
		return err
	}
	defer content.Close()
	if m.setState(r, takingSnapshot, feed); r.usesOffset {
		if _, err := fmt.Fprintf(r.conn, "+FULLRESYNC %s %d\r\n", feed.Start.ID, feed.Start.Offset); err != nil {
			return err
		}
	}

	return m.sendContent(r, content, started)
}

func (m *Manager) sendContent(r *replica, content snapshot, started time.Time) error {
	mark := store.NewID()
	header := "$EOF:" + mark + "\r\n"
	if !r.takesMark {
		stopSigns := keepAlive(r.conn)
		sizeBytes, err := content.Size()
		if stopSigns(); err != nil {
			return err
		}
		header, mark = fmt.Sprintf("$%d\r\n", sizeBytes), ""
	}
	framed := io.MultiReader(bytes.NewBufferString(header), content, bytes.NewBufferString(mark))
	sentBytes, err := io.CopyBuffer(r.conn, struct{ io.Reader }{framed}, make([]byte, sendBufferBytes))
	if err == nil {
		m.Logger.Info("Sent a snapshot", "replica", r.address.String(), "bytes", sentBytes, "took", time.Since(started).Round(time.Millisecond))
	}
	return err
}

func (m *Manager) openSnapshot(ctx context.Context, r *replica) (snapshot, *store.Feed, error) {
	if r.skipsKeys {
		return m.openKeylessSnapshot(ctx, r)
	}
	start := m.Store.Export
	if r.snapshotOnly && !r.usesOffset {
		start = m.Store.ExportAlone
	}
	export, err := start(ctx, r.dialect)
	if err != nil {
		return nil, nil, err
	}
	return export, export.Feed, nil
}

// openKeylessSnapshot serves redis-cli's --functions-rdb and --replica.
func (m *Manager) openKeylessSnapshot(ctx context.Context, r *replica) (_ snapshot, feed *store.Feed, err error) {
	var libraries [][]byte
	if err := m.Engine.WhenNotBusy(ctx, func() {
		if !r.skipsScripts {
			libraries = m.Data.Scripts.Libraries()
		}
		if r.usesOffset || !r.snapshotOnly {
			feed = m.Store.FollowFromNow(ctx)
		}
	}); err != nil {
		return nil, nil, err
	}
	content := new(smallSnapshot)
	out := rdb.Redis70.NewWriter(content)
	for _, code := range libraries {
		out.Library(code)
	}
	_ = out.Close() // a buffer takes everything
	return content, feed, nil
}

type smallSnapshot struct{ bytes.Buffer }

func (s *smallSnapshot) Size() (int64, error) { return int64(s.Len()), nil }
func (*smallSnapshot) Close()                 {}
