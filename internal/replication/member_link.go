package replication

import (
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"time"

	"redoubt/internal/engine"
	"redoubt/internal/remote"
	"redoubt/internal/store"
	"redoubt/internal/wal"
)

// attemptAsMember is attempt within a group. It returns no error if the next should follow at once.
func (m *Manager) attemptAsMember(l *link) (reached linkState, err error) {
	ctx, hangUp := context.WithCancel(l.ctx)
	defer hangUp()
	conn, verdict, ownEnd, err := m.askToSync(ctx, l)
	if err != nil {
		return handshaking, err
	}
	switch start := verdict.Lineage[0].Offset; {
	case verdict.Snapshot:
		conn.Timeout = m.timeout
		if err := m.fullSync(ctx, l, conn, verdict.Lineage); err != nil {
			return syncing, err
		}
	case start < ownEnd:
		_ = conn.Close() // nothing more comes
		return syncing, m.rewind(ctx, l, start, ownEnd)
	default:
		err := m.Engine.WhenNotBusy(ctx, func() {
			m.mu.Lock()
			defer m.mu.Unlock()
			m.Store.Join(verdict.Lineage)
			m.copied.startFrom(verdict.Lineage[0], m.Data.StreamDB())
		})
		if err != nil {
			return handshaking, err
		}
	}
	l.needsSnapshot = false
	conn.Timeout = func() time.Duration { return memberTimeout }
	err = m.streamAsMember(ctx, l, conn)
	l.needsSnapshot = errors.Is(err, engine.ErrDiverged)
	return streaming, err
}

func (m *Manager) askToSync(ctx context.Context, l *link) (_ *remote.Conn, verdict syncVerdict, ownEnd int64, err error) {
	if m.Engine.Loading() {
		return nil, verdict, 0, errors.New("the data is being loaded again")
	}
	m.setLinkState(l, connecting)
	conn, err := m.member.Dial(ctx, l.primary.String())
	if err != nil {
		return nil, verdict, 0, err
	}
	context.AfterFunc(ctx, func() { _ = conn.Close() })
	m.setLinkState(l, handshaking)
	conn.Timeout = func() time.Duration { return memberTimeout }
	request := *l.member
	if !l.needsSnapshot {
		request.Lineage = m.Store.Lineage()
		ownEnd = request.Lineage[0].Offset
	}
	encoded, _ := json.Marshal(request) // numbers and strings cannot fail
	text, err := conn.Do("GROUP", "SYNC", string(encoded))
	if err == nil {
		err = json.Unmarshal([]byte(text), &verdict)
	}
	isBad := func(fork store.Origin) bool { return !store.IsID(fork.ID) }
	if err == nil && (len(verdict.Lineage) == 0 || slices.ContainsFunc(verdict.Lineage, isBad) || !verdict.Snapshot && (l.needsSnapshot || verdict.Lineage[0].Offset > ownEnd)) {
		err = fmt.Errorf("the primary answered with %.100q", text)
	}
	return conn, verdict, ownEnd, err
}

// rewind takes back writes that the primary lacks, which were therefore never acknowledged.
func (m *Manager) rewind(ctx context.Context, l *link, offset, end int64) error {
	m.setLinkState(l, syncing)
	m.Logger.Info("Taking back writes that were never committed", "from_offset", offset, "bytes", end-offset)
	err := m.Engine.RewindData(ctx, offset, func() {
		m.mu.Lock()
		defer m.mu.Unlock()
		m.fallOutOfStep()
	})
	if l.needsSnapshot = err != nil; errors.Is(err, store.ErrCannotRewind) {
		return nil
	}
	return err
}

func (m *Manager) streamAsMember(ctx context.Context, l *link, conn *remote.Conn) error {
	upstream := m.Engine.OpenUpstream(conn, &m.copied.Progress)
	defer upstream.Close()
	m.setLinkState(l, streaming)
	history, start := m.Store.History(), m.Store.Appended()
	go m.acknowledgeAsMember(ctx, conn, history, start)

	frames, isInStep := &frameReader{conn: conn, from: meter{conn, m, l}, committed: nothingCommitted}, false
	return remote.ReadUnits(frames, streamBufferBytes, math.MaxInt, func(input []byte) (int, error) {
		consumed, err := upstream.Apply(ctx, input)
		committed := min(frames.committed, m.copied.Offset.Load())
		if committed != nothingCommitted && m.Store.Release(wal.Position(committed-history.Shift)) {
			m.Nudge()
		}
		if !isInStep && committed >= history.OffsetOf(start) && ctx.Err() == nil {
			m.mu.Lock()
			isInStep, m.member.inStep = true, true
			m.updateStanding()
			m.mu.Unlock()
		}
		return consumed, err
	})
}

// acknowledgeAsMember reports all that is held, as soon as it is. Before start, what is held may be of other data.
func (m *Manager) acknowledgeAsMember(ctx context.Context, conn *remote.Conn, history *store.History, start wal.Position) {
	ticks := time.Tick(time.Second)
	for acked := start - 1; ctx.Err() == nil; {
		news, held := m.Store.News(), m.Store.Held()
		if held <= acked {
			select {
			case <-news:
				continue
			case <-ticks:
			case <-ctx.Done():
			}
		}
		// Once the link has ended, positions may belong to another history.
		if held < start || ctx.Err() != nil {
			continue
		}
		request := []string{"REPLCONF", "ACK", strconv.FormatInt(history.OffsetOf(held), 10)}
		if synced, hasLog := m.Store.Synced(); hasLog && synced >= start {
			request = append(request, "FACK", strconv.FormatInt(history.OffsetOf(min(synced, held)), 10))
		}
		if acked = held; conn.Send(request...) != nil {
			_ = conn.Close() // so that the reader reports it
			return
		}
	}
}

// frameReader gives the stream without its frames. A Read returns nothing at all for an empty one.
type frameReader struct {
	conn      *remote.Conn
	from      io.Reader // conn, metered
	leftBytes uint64
	committed int64
}

func (r *frameReader) Read(buffer []byte) (read int, err error) {
	for more := true; more && err == nil; more = read < len(buffer) && r.conn.In.Buffered() > frameHeaderBytes {
		if r.leftBytes == 0 {
			var header [frameHeaderBytes]byte
			if _, err := io.ReadFull(r.from, header[:]); err != nil {
				return read, err
			}
			r.committed, r.leftBytes = int64(binary.LittleEndian.Uint64(header[:])), binary.LittleEndian.Uint64(header[8:])
		}
		if r.leftBytes > 0 {
			var n int
			n, err = r.from.Read(buffer[read:][:min(uint64(len(buffer)-read), r.leftBytes)])
			read, r.leftBytes = read+n, r.leftBytes-uint64(n)
		}
	}
	return read, err
}
