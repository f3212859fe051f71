package engine

import (
	"redoubt/internal/command"
	"redoubt/internal/keyspace"
)

// prepareOnWritableReplica leaves the expiry of a key to the primary, which may
// be about to give it more time, until a client writes to it.
func (w *worker) prepareOnWritableReplica(request *command.Request) {
	if w.Keys.Expiry = keyspace.HideExpired; request.Spec.Flags&command.Write == 0 {
		return
	}
	w.Keys.Expiry = keyspace.DeleteExpired
	for key := range request.Spec.KeysIn(request.Args) {
		w.engine.localKeys.put(w.engine.stripeOf(key).Index(), dbKey{w.Keys.DB, string(key)}, struct{}{})
	}
}

// sweepLocalKeys expires some of the keys that clients have written to a replica, in the stripe that is held.
func (w *worker) sweepLocalKeys(stripe keyspace.Stripes) {
	e, budget := w.engine, sweepBudget
	keys := e.localKeys[stripe.Index()]
	if w.standing.Role == Primary || w.standing.Verbatim {
		e.localKeys[stripe.Index()] = nil
		return
	}
	if w.standing.busy != nil || !e.mayWriteUnasked() {
		return
	}
	for key := range keys {
		w.Keys.DB, w.Keys.NoTouch = key.db, true
		if w.Keys.Get([]byte(key.name)).ExpiresAtMs == 0 {
			delete(keys, key)
		} else if budget--; budget == 0 {
			break
		}
	}
}
