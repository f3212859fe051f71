package cluster

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"strconv"
	"time"

	"redoubt/internal/command"
	"redoubt/internal/control"
	"redoubt/internal/dataset"
	"redoubt/internal/group"
	"redoubt/internal/hashslot"
	"redoubt/internal/resp"
	"redoubt/internal/store"
)

const (
	// A move takes whole slots, up to about so much. That bounds its spool, and the work that a failure undoes.
	keysPerMove  = 1 << 17
	bytesPerMove = 64 << 20

	maxRetryDelay = 10 * time.Second
)

// mover carries out the part of the plan whose source is this node's shard.
type mover struct {
	*Cluster
	driven     uint64 // the last move
	retryDelay time.Duration
	retryAt    time.Time
}

func (m *mover) advance() {
	var move *control.Move
	var next *control.Transfer
	var target string
	m.Group.With(func(s group.State) {
		if s.Serves() {
			if move, next = s.Outgoing(), s.NextTransfer(); move != nil {
				target = addressOfPrimary(s.Topology(), move.To)
			}
		}
	})
	switch {
	case move != nil && move.ID != m.driven:
		m.driven = move.ID
		m.drive(move, target)
	case next != nil && time.Now().After(m.retryAt):
		slots := m.takeSome(next.Slots)
		m.Group.With(func(s group.State) { s.StartMove(slots) })
	}
}

func addressOfPrimary(t *control.Topology, shard int) string {
	if node := t.Node(t.Shards[shard].Primary.Node); node != nil {
		return node.Address
	}
	return ""
}

func (m *mover) takeSome(slots hashslot.Set) (taken hashslot.Set) {
	space := m.Data.Space
	m.Data.WithAllKeys(func() {
		view, bytesPerKey := space.NewView(nil), max(space.Bytes()/int64(space.Census(0).Keys+1), 1)
		room := min(keysPerMove, int(bytesPerMove/bytesPerKey))
		for slot := range slots.All() {
			taken.Add(slot)
			if room -= view.CountInSlot(slot); room < 0 {
				break
			}
		}
	})
	return taken
}

func (m *mover) drive(move *control.Move, target string) {
	ctx, cancel := m.while(func(s group.State) bool { return s.Outgoing() != nil && s.Outgoing().ID == move.ID })
	defer cancel()
	started := time.Now()
	d := &departure{Cluster: m.Cluster, move: move}
	err := d.send(ctx, target)
	if err == nil {
		m.Group.With(func(s group.State) { s.Commit(move.ID) })
		<-ctx.Done()
		m.Reroute()
		m.Logger.Info("Sent slots", "slots", move.Slots.Len(), "to", target, "bytes", d.out.sent,
			"took", time.Since(started).Round(time.Millisecond), "paused", time.Since(d.sealedAt).Round(100*time.Microsecond))
		m.retryDelay = 0
		return
	}
	if ctx.Err() == nil {
		m.Logger.Warn("Rolling back a move of slots", "to", target, "cause", err)
		m.Group.With(func(s group.State) { s.Abort(move.ID, fmt.Sprintf("sending to %s: %v", target, err)) })
		m.Reroute()
	}
	m.retryDelay = min(max(2*m.retryDelay, 100*time.Millisecond), maxRetryDelay)
	m.retryAt = time.Now().Add(m.retryDelay)
}

// departure is the source's side of one move.
type departure struct {
	*Cluster
	move     *control.Move
	out      *outflow
	sealedAt time.Time

	feed   *store.Feed
	offset int64 // up to which the log has been sent
	batch  command.Batch
}

// send returns once the slots are sealed, and the target has committed all of them.
func (d *departure) send(ctx context.Context, target string) error {
	conn, err := d.Group.Dial(ctx, target)
	if err != nil {
		return err
	}
	ctx, hangUp := context.WithCancel(ctx)
	defer hangUp()
	context.AfterFunc(ctx, func() { _ = conn.Close() })
	d.out = newOutflow(conn)
	if _, err := conn.Do("GROUP", "IMPORT", strconv.FormatUint(d.move.ID, 10)); err != nil {
		return err
	}
	export, err := d.Store.ExportContent(ctx, d.writeSnapshot)
	if err != nil {
		return err
	}
	d.feed, d.offset = export.Feed, export.Feed.Start.Offset
	defer d.feed.Close()
	err = d.out.copyAtRate(ctx, export, func() int64 { return d.Settings.Current().Cluster.MoveBytesPerSecond })
	if export.Close(); err == nil {
		err = d.catchUp()
	}
	if err != nil {
		return err
	}

	defer time.AfterFunc(holdPatience/2, hangUp).Stop()
	d.sealedAt = time.Now()
	d.Group.With(func(s group.State) { s.Seal(d.move.ID) })
	d.Reroute()
	d.out.request("PING")
	if err = d.sendLog(); err != nil && ctx.Err() != nil {
		return errors.New("the last writes have taken too long")
	}
	return err
}

// writeSnapshot starts with the functions, of which a target that has slots keeps its own.
func (d *departure) writeSnapshot(ctx context.Context, w io.Writer, pin func() store.Origin) error {
	var libraries resp.Writer
	isNew := false
	d.Group.With(func(s group.State) { isNew = !s.Topology().HoldsData(d.move.To) })
	d.Data.WithAllKeys(func() {
		for _, code := range d.Data.Scripts.Libraries() {
			request := [][]byte{[]byte("FUNCTION"), []byte("LOAD"), []byte("REPLACE"), code}
			if !isNew {
				request = append(request[:2], code)
			}
			libraries.Request(request)
		}
	})
	if _, err := w.Write(libraries.Bytes); err != nil {
		return err
	}
	return d.Data.WriteSlots(ctx, w, d.move.Slots, func() { pin() })
}

// catchUp goes on until a round is so short that the last, for which clients wait, will be too.
func (d *departure) catchUp() error {
	const goodRound, worstRound = 5 * time.Millisecond, 250 * time.Millisecond
	for bar := goodRound; bar < worstRound; bar += bar / 16 {
		started := time.Now()
		if err := d.sendLog(); err != nil || time.Since(started) < bar {
			return err
		}
	}
	return errors.New("the target cannot keep up with the writes")
}

// sendLog returns once the target has committed all that the log has of the slots by now.
func (d *departure) sendLog() error {
	end := d.Store.History().OffsetOf(d.Store.Appended())
	for d.Store.Flush(); d.offset < end; {
		piece, err := d.feed.Next()
		if err == nil {
			err = d.sendWrites(piece.Bytes)
		}
		if err != nil {
			return err
		}
		d.offset = piece.Offset + int64(len(piece.Bytes))
	}
	return d.out.drain()
}

// sendWrites leaves out MULTI and EXEC, as nobody sees the target's keys before the end.
func (d *departure) sendWrites(log []byte) error {
	defer d.batch.Clear()
	for parser := (resp.Parser{MaxArgBytes: math.MaxInt64}); len(log) > 0; {
		if _, err := d.batch.Read(&parser, log, d.Data.Table(), d.Data.Space); len(d.batch.Requests) == 0 {
			return errors.Join(errors.New("the log holds something that is not a command"), err)
		}
		for i := range d.batch.Requests {
			switch request, place := &d.batch.Requests[i], d.batch.Requests[i].Place; {
			case !request.IsRunnable() || !dataset.IsEffect(request.Spec):
			case request.Spec.Name == "flushall" || request.Spec.Name == "flushdb":
				return errors.New("the source has been flushed")
			case place.IsSplit:
				return fmt.Errorf("the log has a %s on several slots", request.Spec.FullName)
			case place.HasKeys && d.move.Slots.Has(int(place.Slot)):
				if _, err := d.out.Write(log[:request.Size]); err != nil {
					return err
				}
			}
			log = log[d.batch.Requests[i].Size:]
		}
	}
	return nil
}
