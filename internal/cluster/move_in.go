package cluster

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"net"
	"strconv"
	"time"

	cmd "redoubt/internal/command"
	"redoubt/internal/control"
	"redoubt/internal/engine"
	"redoubt/internal/group"
	"redoubt/internal/hashslot"
	"redoubt/internal/remote"
	"redoubt/internal/resp"
	"redoubt/internal/wal"
)

var errNotTheTarget = errors.New("this node is not the target of that move")

func (c *Cluster) startImport(request *cmd.Context) error {
	id, err := strconv.ParseUint(string(request.Args[2]), 10, 64)
	if err != nil {
		return cmd.ErrSyntax
	}
	engine.ClientOf(request).BecomePeer(func(conn net.Conn) {
		defer conn.Close() //nolint:errcheck // the source learns of any failure
		if err := c.takeIn(id, conn); err != nil {
			var refusal resp.Writer
			refusal.Error("ERR " + err.Error())
			_ = conn.SetDeadline(time.Now().Add(time.Second))
			_, _ = conn.Write(refusal.Bytes)
			_, _ = io.Copy(io.Discard, conn) // or a reset could take the reason with it
		}
	})
	return nil
}

// receipt is how much of the stream is safe once a position is committed.
type receipt struct {
	bytes    int64
	position wal.Position
}

// moveName tells a move from those of a cluster that the node was in before a reset.
type moveName struct {
	group string
	id    uint64
}

// takeIn is the target's side of one move.
func (c *Cluster) takeIn(id uint64, conn net.Conn) error {
	var move *control.Move
	var name moveName
	isCurrent := func(s group.State) bool { return s.Incoming() != nil && s.Incoming().ID == id }
	if err := c.Group.Until(c.ctx, func(s group.State) (bool, error) {
		if move, name = s.Incoming(), (moveName{s.Topology().Group, id}); !isCurrent(s) && s.Topology().Layout > id {
			return false, errNotTheTarget
		}
		return isCurrent(s) && s.Serves(), nil
	}); err != nil {
		return err
	}
	ctx, cancel := c.while(isCurrent)
	defer cancel()
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	c.importing.Lock()
	defer c.importing.Unlock()
	if c.imported == name {
		return errors.New("that move has had its stream")
	}
	c.imported = name
	c.Reroute()

	ctx, fail := context.WithCancelCause(ctx)
	go watch(ctx, fail, c.Store.WriteRefusal)
	spare := context.AfterFunc(ctx, func() { _ = conn.SetReadDeadline(time.Now()) })
	err := c.applyStream(ctx, name, move.Slots, conn)
	spare()
	fail(err)
	return context.Cause(ctx)
}

// applyStream ends only with an error, which at best is that the source has hung up.
func (c *Cluster) applyStream(ctx context.Context, name moveName, slots hashslot.Set, conn net.Conn) error {
	importer, err := c.Engine.OpenImporter(ctx, name.id, slots)
	if err != nil {
		return err
	}
	receipts, received, isSealed := make(chan receipt, windowBytes/chunkBytes), int64(0), false
	acknowledging, stopAcknowledging := context.WithCancel(ctx)
	acknowledged := make(chan struct{})
	go func() {
		defer close(acknowledged)
		c.acknowledge(acknowledging, conn, receipts)
	}()
	defer func() {
		stopAcknowledging()
		<-acknowledged
	}()
	return remote.ReadUnits(conn, 2*chunkBytes, math.MaxInt, func(input []byte) (int, error) {
		consumed, err := importer.Apply(ctx, input)
		if importer.IsSealed && !isSealed {
			c.mu.Lock()
			isSealed, c.sealed = true, name
			c.mu.Unlock()
			c.Reroute()
			err = errors.Join(err, importer.CheckIntact()) // from now on a flush waits
		}
		if err == nil {
			select {
			case receipts <- receipt{received + int64(len(input)), c.Store.Appended()}:
			case <-acknowledged:
			}
		}
		received += int64(consumed)
		return consumed, err
	})
}

func (c *Cluster) acknowledge(ctx context.Context, conn net.Conn, receipts <-chan receipt) {
	for _, err := io.WriteString(conn, "+OK\r\n"); err == nil; {
		select {
		case <-ctx.Done():
			return
		case r := <-receipts:
			for len(receipts) > 0 {
				r = <-receipts
			}
			if c.secure(ctx, r.position) != nil {
				return
			}
			_, err = fmt.Fprintf(conn, ":%d\r\n", r.bytes)
		}
	}
}

// secure syncs whatever appendfsync says, since the source is about to delete keys that it may have had on its disk for years.
func (c *Cluster) secure(ctx context.Context, position wal.Position) error {
	c.Store.Flush()
	if err := c.Store.AwaitCommit(ctx, position); err != nil {
		return err
	}
	if synced, hasLog := c.Store.Synced(); hasLog && synced < position {
		return c.Store.Sync()
	}
	return nil
}
