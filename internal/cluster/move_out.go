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
	"redoubt/internal/resp"
	"redoubt/internal/store"
)

// departure is the source's side of one move.
type departure struct {
	*Cluster
	move     *control.Move
	out      *outflow
	sealedAt time.Time

	feed             *store.Feed
	offset           int64 // up to which the log has been sent
	batch            command.Batch
	hasSentLibraries bool
}

// send returns once the slots are sealed, and the target has committed all of them.
func (d *departure) send(ctx context.Context, target string) (err error) {
	conn, err := d.Group.Dial(ctx, target)
	if err != nil {
		return err
	}
	ctx, hangUp := context.WithCancelCause(ctx)
	context.AfterFunc(ctx, func() { _ = conn.Close() })
	defer func() {
		if hangUp(err); err != nil {
			err = context.Cause(ctx)
		}
	}()
	d.out = newOutflow(conn)
	if _, err := conn.Do("GROUP", "IMPORT", strconv.FormatUint(d.move.ID, 10)); err != nil {
		return err
	}
	export, err := d.Store.ExportContent(ctx, func(ctx context.Context, w io.Writer, pin func() store.Origin) error {
		return d.Data.WriteSlots(ctx, w, d.move.Slots, func() { pin() })
	})
	if err != nil {
		return err
	}
	d.feed, d.offset = export.Feed, export.Feed.Start.Offset
	defer d.feed.Close()
	go watch(ctx, hangUp, d.checkBacklog)
	err = d.out.copyAtRate(ctx, export, func() int64 { return d.Settings.Current().Cluster.MoveBytesPerSecond })
	export.Close()
	for _, step := range []func() error{d.catchUp, d.sendLibraries} {
		if err == nil {
			err = step()
		}
	}
	if err != nil {
		return err
	}

	defer time.AfterFunc(holdPatience/2, func() { hangUp(errors.New("the last writes have taken too long")) }).Stop()
	d.sealedAt = time.Now()
	d.Group.With(func(s group.State) { s.Seal(d.move.ID) })
	d.Reroute()
	d.out.request("PING")
	return d.sendLog()
}

// checkBacklog applies the limit that a replica has.
func (d *departure) checkBacklog() error {
	if limit := d.Settings.Current().OutputLimits.Replica.HardBytes; limit > 0 && d.feed.HeldBytes() > limit {
		return fmt.Errorf("more than %d bytes were written meanwhile, which only memory can hold while the log is off: "+
			"turn appendonly on, or raise cluster-move-rate or client-output-buffer-limit for replicas", limit)
	}
	return nil
}

// sendLibraries comes late, as clients do not send their changes to a shard that has no slots yet. One that has some keeps its own.
func (d *departure) sendLibraries() error {
	load := []string{"FUNCTION", "LOAD"}
	d.Group.With(func(s group.State) {
		if !s.Topology().HoldsData(d.move.To) {
			load = append(load, "REPLACE")
		}
	})
	var libraries [][]byte
	d.Data.WithAllKeys(func() { libraries, d.hasSentLibraries = d.Data.Scripts.Libraries(), true })
	for _, code := range libraries {
		d.out.request(append(load, string(code))...)
	}
	if len(libraries) == 0 {
		return nil
	}
	return d.catchUp()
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
			case !request.IsRunnable():
				return dataset.CheckEffect(request)
			case request.Spec.Flags&command.Write == 0, request.Spec.Categories&command.OnScripts != 0 && !d.hasSentLibraries:
			case !place.HasKeys || place.IsSplit:
				return fmt.Errorf("the source has run %s meanwhile", request.Spec.FullName)
			case d.move.Slots.Has(int(place.Slot)):
				if _, err := d.out.Write(log[:request.Size]); err != nil {
					return err
				}
			}
			log = log[d.batch.Requests[i].Size:]
		}
	}
	return nil
}
