package replication

import (
	"cmp"
	"context"
	"errors"
	"io"
	"math"
	"strconv"
	"time"

	"redoubt/internal/remote"
	"redoubt/internal/wal"
)

// resume goes on from the place that was asked for, perhaps under the ID of a history that has forked from there since.
func (m *Manager) resume(ctx context.Context, l *link, id string) (err error) {
	busyErr := m.Engine.WhenNotBusy(ctx, func() {
		m.mu.Lock()
		defer m.mu.Unlock()
		if m.copied.id == "" {
			err = errors.New("the primary offers to continue, where a snapshot was asked for")
		} else if m.copied.id = cmp.Or(id, m.copied.id); m.copied.verbatim {
			m.Store.Continue(m.copied.id, l.primary.String())
		} else {
			m.Store.Continue(m.Store.History().ID, l.primary.String()) // for mustGuard
		}
	})
	if err = cmp.Or(busyErr, err); err == nil {
		m.Logger.Info("Going on from where the replica was", "primary", l.primary.String(), "offset", m.copied.Offset.Load())
	}
	return err
}

func (m *Manager) stream(ctx context.Context, l *link, conn *remote.Conn) error {
	upstream := m.Engine.OpenUpstream(conn, &m.copied.Progress)
	defer upstream.Close()
	m.setLinkState(l, streaming)
	asked := make(chan struct{}, 1)
	go m.acknowledge(ctx, conn, asked)
	return remote.ReadUnits(meter{conn, m, l}, streamBufferBytes, math.MaxInt, func(input []byte) (int, error) {
		consumed, err := upstream.Apply(ctx, input)
		if upstream.WantsAck && len(asked) == 0 {
			asked <- struct{}{}
		}
		upstream.WantsAck = false
		return consumed, err
	})
}

// acknowledge reports only what is committed here, so that WAIT counts no write that a crash of the replica would take.
func (m *Manager) acknowledge(ctx context.Context, conn *remote.Conn, asked <-chan struct{}) {
	type place struct {
		offset   int64
		position wal.Position
	}
	var synced, unsynced place
	for ticks := time.Tick(time.Second); ; {
		now := place{m.copied.Offset.Load(), m.Store.Appended()}
		if m.Store.AwaitCommit(ctx, now.position) != nil {
			return
		}
		request := []string{"REPLCONF", "ACK", strconv.FormatInt(now.offset, 10)}
		if onDisk, hasLog := m.Store.Synced(); hasLog {
			if onDisk >= now.position {
				synced, unsynced = now, now
			} else if onDisk >= unsynced.position {
				synced, unsynced = unsynced, now
			}
			request = append(request, "FACK", strconv.FormatInt(synced.offset, 10))
		}
		if conn.Send(request...) != nil {
			_ = conn.Close() // so that the reader reports it
			return
		}
		select {
		case <-ctx.Done():
			return
		case <-ticks:
		case <-asked:
		}
	}
}

// meter notes the bytes that come from the primary.
type meter struct {
	from    io.Reader
	manager *Manager
	link    *link
}

func (r meter) Read(buffer []byte) (int, error) {
	n, err := r.from.Read(buffer)
	r.manager.inputBytes.Add(int64(n))
	r.link.readBytes.Add(int64(n))
	r.link.heardAtMs.Store(time.Now().UnixMilli())
	return n, err
}
