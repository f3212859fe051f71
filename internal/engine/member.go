package engine

import (
	"math"
	"strings"
	"time"

	"redoubt/internal/resp"
	"redoubt/internal/wal"
)

// This file is for a member of a group.

// NoLease is the lease of a server that needs none.
const NoLease time.Duration = math.MaxInt64

// SetLease has every reply that shows data held, from a time by uptime.Now on.
func (e *Engine) SetLease(until time.Duration) { e.leaseUntil.Store(int64(until)) }

// LogEpochStart appends a record that changes nothing, and on which every later
// read depends, so that none escapes the lease. The caller holds every lock.
func (e *Engine) LogEpochStart() wal.Position {
	var record resp.Writer
	record.Request([][]byte{[]byte("PING")})
	position, view := e.Store.AppendVerbatim(record.Bytes), e.space.NewView(nil)
	view.UseWhole(true)
	view.Logged(int64(position))
	return position
}

// CloseClients drops their held replies, and has them look for the primary again. It
// spares an operator's connection that is waiting for the group itself, with no reply held.
func (e *Engine) CloseClients() {
	for _, s := range e.clients.all() {
		seen := s.seen()
		isOperator := seen.lastCommand != nil && strings.HasPrefix(seen.lastCommand.FullName, "group|") &&
			seen.isWaiting() && seen.needs <= int64(e.Store.Committed())
		if seen.kind == normalClient && !isOperator {
			e.clients.kill(s)
		}
	}
}
