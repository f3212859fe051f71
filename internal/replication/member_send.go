package replication

import (
	"bufio"
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"net"
	"time"

	cmd "redoubt/internal/command"
	"redoubt/internal/config"
	"redoubt/internal/control"
	"redoubt/internal/engine"
	"redoubt/internal/resp"
	"redoubt/internal/store"
)

// Between members the stream differs from Redis's in three ways. It is sent before it
// is committed. It comes in frames, each of which says how far it is committed by now.
// And a replica that has more than its primary is told where the two logs part.

const (
	frameHeaderBytes = 16 // the committed offset, and the length of what follows
	nothingCommitted = -1

	// A frame comes at least this often, and a link that is silent for long is made anew rather than left to TCP.
	frameInterval = 250 * time.Millisecond
	memberTimeout = 2 * time.Second

	// commitDelay lets the news of a commit go with the next write, if there is one soon.
	commitDelay = time.Millisecond
)

// syncRequest is the argument of GROUP SYNC.
type syncRequest struct {
	Group   string         `json:"group"`
	Epoch   uint64         `json:"epoch"`
	Member  control.Member `json:"member"`
	Address string         `json:"address"`
	Lineage store.Lineage  `json:"lineage"` // none asks for a snapshot
}

// syncVerdict answers it. If the replica has more than the offset in Lineage, it is to take that back and ask again.
type syncVerdict struct {
	Lineage  store.Lineage `json:"lineage"` // the primary's, as far as the stream's start
	Snapshot bool          `json:"snapshot"`
}

func parseSyncRequest(encoded []byte) (request *syncRequest, address config.Endpoint, err error) {
	request = new(syncRequest)
	if err = json.Unmarshal(encoded, request); err == nil {
		address, err = config.ParseEndpoint(request.Address)
	}
	return request, address, err
}

// SyncMember is the handler of GROUP SYNC.
func (m *Manager) SyncMember(c *cmd.Context) error {
	request, address, err := parseSyncRequest(c.Args[2])
	if err != nil {
		return cmd.Errorf("ERR The request is damaged: %v", err)
	}
	r := &replica{greeting: greeting{address: address, takesMark: true}, usesOffset: true, member: request, state: awaitingSnapshot}
	engine.ClientOf(c).BecomeReplica(func(conn net.Conn) { m.serve(r, conn) })
	return nil
}

func (m *Manager) sendToMember(ctx context.Context, r *replica) error {
	if err := m.awaitEpoch(ctx, r); err != nil {
		return errors.Join(err, reply(r, func(out *resp.Writer) { out.Error("TRYAGAIN This node does not lead that epoch") }))
	}
	sendVerdict := func(offset int64, withSnapshot bool) error {
		verdict := syncVerdict{m.Store.Lineage(), withSnapshot}
		verdict.Lineage[0].Offset = offset
		encoded, _ := json.Marshal(verdict) // numbers and strings cannot fail
		return reply(r, func(out *resp.Writer) { out.Bulk(encoded) })
	}
	if common, related := m.Store.Lineage().Common(r.member.Lineage); related {
		if feed, err := m.Store.FollowAhead(ctx, common); err == nil {
			m.setState(r, online, feed)
			if err := sendVerdict(common, false); err != nil || common < r.member.Lineage[0].Offset {
				return err
			}
			m.count(&m.syncs.Partial)
			return m.sendFrames(ctx, r)
		}
	}
	m.count(&m.syncs.Full)
	m.Logger.Info("Sending a snapshot", "replica", r.address.String())
	started, stopSigns := time.Now(), keepAlive(r.conn)
	export, err := m.Store.ExportAhead(ctx)
	if stopSigns(); err != nil {
		return err
	}
	m.setState(r, takingSnapshot, export.Feed)
	if err = sendVerdict(export.Feed.Start.Offset, true); err == nil {
		err = m.sendContent(r, export, started)
	}
	if export.Close(); err != nil {
		return err
	}
	m.setState(r, online, r.feed)
	return m.sendFrames(ctx, r)
}

func reply(r *replica, write func(*resp.Writer)) error {
	var out resp.Writer
	write(&out)
	_, err := r.conn.Write(out.Bytes)
	return err
}

// awaitEpoch allows for a replica that has learnt of a promotion first. StandBy ends the link when the epoch does.
func (m *Manager) awaitEpoch(ctx context.Context, r *replica) error {
	ctx, cancel := context.WithTimeout(ctx, memberTimeout/2)
	defer cancel()
	return m.await(ctx, func() bool {
		isDue := ctx.Err() == nil && m.member.leads == r.member.Epoch && m.member.leads != 0 && m.member.group == r.member.Group
		for _, other := range m.replicas {
			if isDue && other != r && other.member != nil && other.member.Member.Node == r.member.Member.Node && other.state != awaitingSnapshot {
				other.end(errors.New("it has connected again"))
			}
		}
		return isDue
	})
}

func (m *Manager) sendFrames(ctx context.Context, r *replica) error {
	out, timer := bufio.NewWriterSize(r.conn, sendBufferBytes), time.NewTimer(0)
	defer timer.Stop()
	m.mu.Lock()
	epochStart := m.member.epochStart
	m.mu.Unlock()
	// Until this epoch has committed something, the log's limit says nothing of data that came as a snapshot.
	committed := func() int64 {
		if offset := r.feed.Committed(); offset >= epochStart {
			return offset
		}
		return nothingCommitted
	}
	var header [frameHeaderBytes]byte
	for told, isTelling := int64(nothingCommitted), false; ; {
		var piece store.Piece
		if news := m.Store.News(); !r.feed.Ready() {
			if err := out.Flush(); err != nil {
				return err
			}
			if !isTelling && committed() > told {
				isTelling = true
				timer.Reset(commitDelay)
			}
			select {
			case <-news:
				continue
			case <-ctx.Done():
				return context.Cause(ctx)
			case <-timer.C:
			}
		} else if next, err := r.feed.Next(); err != nil {
			return err
		} else {
			piece = next
		}
		// After the epoch's end, the offset would be of another primary's log.
		if told, isTelling = committed(), false; ctx.Err() != nil {
			return context.Cause(ctx)
		}
		timer.Reset(frameInterval)
		binary.LittleEndian.PutUint64(header[:], uint64(told))
		binary.LittleEndian.PutUint64(header[8:], uint64(len(piece.Bytes)))
		_, _ = out.Write(header[:]) // an error stays
		if _, err := out.Write(piece.Bytes); err != nil {
			return err
		}
	}
}
