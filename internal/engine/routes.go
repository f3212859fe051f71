package engine

import (
	"context"

	"redoubt/internal/command"
	"redoubt/internal/dataset"
	"redoubt/internal/hashslot"
	"redoubt/internal/pubsub"
	"redoubt/internal/resp"
)

// Routes say which hash slots a node of a cluster serves, and where the others are. They never change once set.
type Routes struct {
	Leads bool         // the node is its shard's primary, or is about to be
	Own   hashslot.Set // its shard's

	// Commands on the Held slots wait for the next Routes, or are refused once that has taken too long.
	Held        hashslot.Set
	HeldTooLong bool

	// These move a key at a time, and are served where each key is.
	Migrating, Importing hashslot.Set

	// Arriving slots are filled by the Importer of one move.
	Arriving hashslot.Set
	Move     uint64

	// Claim is for a primary to log, so that a backup can tell the shard's own keys.
	Claim *dataset.Claim

	// Redirect returns the error that sends a client elsewhere: to a slot's owner, or with ask to its next.
	Redirect func(slot int, ask, overTLS bool) error

	plain, shown hashslot.Set
	holdsAny     bool
}

func (r *Routes) isPlain(place command.Place) bool {
	return !place.HasKeys || !place.IsSplit && r.plain.Has(int(place.Slot))
}

// holdsBack reports a flush, or a change of functions, while some slot is held. Its keys are in two
// places then, and a flush of either would lose them or have them come back, depending on the outcome.
func (r *Routes) holdsBack(requests []command.Request) bool {
	const changesWhole = command.Write | command.AllKeys
	for i := 0; r.holdsAny && i < len(requests); i++ {
		if requests[i].Spec.Flags&(changesWhole|command.RunsScript) == changesWhole {
			return true
		}
	}
	return false
}

func (r *Routes) whyHeld() error {
	if r.HeldTooLong {
		return ErrShardIsDown
	}
	return errSlotIsHeld
}

// SetRoutes returns once no command runs under earlier ones. It is for one goroutine at a time.
func (e *Engine) SetRoutes(ctx context.Context, next *Routes) error {
	if next.shown, next.holdsAny = next.Own.With(next.Importing), !next.Held.IsEmpty(); next.Leads {
		next.plain = next.Own.Without(next.Held).Without(next.Migrating)
	}
	defer e.slotParking.wake()
	defer e.Store.Flush()
	return e.WhenNotBusy(ctx, func() {
		last := e.standing.Load().routes
		e.ChangeStanding(func(s *Standing) { s.routes = next })
		e.space.Show(next.shown)
		e.logClaim()
		if left := last.shown.Without(next.shown); last.Leads && !next.Leads {
			e.abandonKeys(last.shown, next)
			e.abandonChannels(left)
		} else if !left.IsEmpty() {
			e.abandonKeys(left, next)
			e.abandonChannels(left)
		}
		if next.HeldTooLong && !last.HeldTooLong { // another shard may be serving them by now
			e.abandonKeys(next.Held, next)
		}
	})
}

// abandonKeys ends whatever relies on hearing of changes to keys that will now change elsewhere.
func (e *Engine) abandonKeys(slots hashslot.Set, routes *Routes) {
	for stripe, queues := range e.waiters {
		for key, queue := range queues {
			for slot := hashslot.Of([]byte(key.name)); slots.Has(slot) && queue.Len() > 0; {
				waiting := queue.Front().Value.(*waiter)
				e.release(waiting, routes.Redirect(slot, false, waiting.session.isOverTLS()))
			}
		}
		for key := range e.watches[stripe] {
			if slots.Has(hashslot.Of([]byte(key.name))) {
				e.breakWatches(stripe, key.db, []byte(key.name))
			}
		}
	}
	if e.observers.Load() > 0 {
		newWorker(e).invalidateAll()
	}
}

func (e *Engine) abandonChannels(slots hashslot.Set) {
	if slots.IsEmpty() || e.Hub.CountNames(pubsub.Shard) == 0 {
		return
	}
	for _, s := range e.clients.all() {
		if s.hasSubscriptions.Load() {
			s.conn.BetweenVisits(func() { s.leaveShardChannels(slots) })
		}
	}
}

func (s *session) leaveShardChannels(slots hashslot.Set) {
	hub := &s.worker.engine.Hub
	for _, name := range hub.NamesOf(&s.subscriber, pubsub.Shard) {
		if !slots.Has(hashslot.Of([]byte(name))) {
			continue
		}
		hub.Unsubscribe(&s.subscriber, pubsub.Shard, name)
		s.subscribed[pubsub.Shard]--
		s.registeredBytes.Add(-registrationBytes(name))
		s.hasSubscriptions.Store(s.isSubscriber())
		var notice resp.Writer
		notice.Array(3)
		notice.BulkStrings("sunsubscribe", name)
		notice.Int(s.subscribed[pubsub.Shard])
		s.post(letter{push, notice.Bytes}, 0)
	}
}
