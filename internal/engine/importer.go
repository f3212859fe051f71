package engine

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math"

	"redoubt/internal/command"
	"redoubt/internal/dataset"
	"redoubt/internal/hashslot"
	"redoubt/internal/keyspace"
	"redoubt/internal/resp"
)

var errMoveIsOver = errors.New("the move has ended")

// Importer fills arriving slots with commands from their source, and logs those as they are.
// As in a replay no key expires, for the source says when each goes.
type Importer struct {
	*worker
	move    uint64
	flushes int
	parser  resp.Parser

	// IsSealed is raised by a PING, after which the source sends only what it had logged already.
	IsSealed bool
}

// OpenImporter empties the slots of the move that the Routes name.
func (e *Engine) OpenImporter(ctx context.Context, move uint64, slots hashslot.Set) (*Importer, error) {
	i := &Importer{worker: newWorker(e), move: move, parser: resp.Parser{MaxArgBytes: math.MaxInt64}}
	i.hold(anyStripe)
	i.flushes = e.space.Flushes()
	i.hold(0)
	return i, i.dropSlots(ctx, slots, move)
}

// Apply runs the whole commands at the start of input. What it leaves must be offered again, with what follows.
func (i *Importer) Apply(ctx context.Context, input []byte) (consumed int, err error) {
	i.startClock()
	defer i.endTurn()
	for more := true; more && err == nil; {
		if i.readSettings(); i.makeRoom(i.settings) || i.crowdsClients() {
			return consumed, errors.New("the target is too near its maxmemory")
		}
		i.serveWaiters() // of keys that were evicted
		i.hold(0)
		var syntaxErr error
		more, syntaxErr = i.batch.Read(&i.parser, input[consumed:], i.engine.Data.Table(), i.engine.space)
		i.batch.Prefetch(i.engine.space, 0)
		for at := 0; at < len(i.batch.Requests) && err == nil; at++ {
			request := &i.batch.Requests[at]
			err = i.apply(ctx, request, input[consumed:][:request.Size])
			consumed += request.Size
		}
		i.hold(0)
		err = errors.Join(err, syntaxErr)
	}
	i.batch.Clear()
	i.Shed()
	return consumed, err
}

// crowdsClients keeps a move that cannot fit from having the target's own writes refused, each time that it is tried.
func (i *Importer) crowdsClients() bool {
	limit := i.settings.MaxMemoryBytes
	return limit > 0 && i.settings.EvictionPolicy == "noeviction" && i.engine.usedBytes() > limit-limit/20
}

// CheckIntact fails if some of what has been applied is gone.
func (i *Importer) CheckIntact() error {
	i.hold(anyStripe)
	defer i.hold(0)
	return i.checkIntact()
}

func (i *Importer) checkIntact() error {
	switch {
	case i.standing.Role != Primary || i.standing.routes.Move != i.move:
		return errMoveIsOver
	case i.engine.space.Flushes() != i.flushes:
		return errors.New("the target has been flushed")
	}
	return nil
}

func (i *Importer) apply(ctx context.Context, request *command.Request, text []byte) error {
	if text[0] != '*' || len(request.Args) == 0 {
		return fmt.Errorf("%.20q is not a command", text)
	} else if err := errors.Join(dataset.CheckEffect(request), i.awaitTurn(ctx, max(request.Stripes, anyStripe))); err != nil {
		return err
	}
	routes, place, isLibrary := i.standing.routes, request.Place, request.Spec.FullName == "function|load"
	switch err := i.checkIntact(); {
	case err != nil:
		return err
	case request.Spec.Name == "ping":
		i.IsSealed = true
		return nil
	case !isLibrary && (request.Spec.Flags&command.Write == 0 || !place.HasKeys || place.IsSplit || !routes.Arriving.Has(int(place.Slot))):
		return fmt.Errorf("%s is not a write to one of the slots", request.Spec.FullName)
	}
	return i.run(request, text, isLibrary)
}

func (i *Importer) run(request *command.Request, text []byte, isLibrary bool) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			i.demand.flags = command.Write
			i.contain(i.engine.appliedSpecs()[request.Spec.ID], cause)
			err = fmt.Errorf("%s hit a bug; see the target's log", request.Spec.FullName)
		}
	}()
	i.Keys.Expiry, i.Logging, i.MaxStringBytes = keyspace.KeepExpired, false, math.MaxInt64
	i.Observe(false, 0)
	i.Reply.Rewind(0)
	switch err := i.Run(request.Spec, request.Args); {
	case err != nil && isLibrary: // the target keeps its own of that name
		return nil
	case err != nil:
		return fmt.Errorf("%s failed: %w", request.Spec.FullName, err)
	case isLibrary:
		i.Keys.UseWhole(true)
	}
	i.Keys.Logged(int64(i.engine.Store.Append(0, text)))
	return nil
}

// DropSlots has a primary delete the keys of some slots, but for those that it serves or imports.
// It returns once that is committed.
func (e *Engine) DropSlots(ctx context.Context, slots hashslot.Set) error {
	return newWorker(e).dropSlots(ctx, slots, 0)
}

// dropSlots waits for its commits now and then, so that clients' writes do not queue behind it on a replica.
func (w *worker) dropSlots(ctx context.Context, slots hashslot.Set, move uint64) error {
	const keysPerCommit = 4096
	commit := func() error {
		w.hold(0)
		w.endTurn()
		return w.engine.Store.AwaitCommit(ctx, w.engine.Store.Appended())
	}
	w.startClock()
	w.readSettings()
	defer w.hold(0)
	uncommitted := 0
	for slot := range slots.All() {
		for {
			dropped, err := w.dropSome(ctx, slot, move)
			if uncommitted += dropped; err == nil && uncommitted >= keysPerCommit {
				uncommitted, err = 0, commit()
			}
			if err != nil {
				return err
			} else if w.hold(0); dropped == 0 {
				break
			}
		}
	}
	return commit()
}

func (w *worker) dropSome(ctx context.Context, slot int, move uint64) (count int, err error) {
	const keysPerCommand = 256
	if err := w.awaitTurn(ctx, w.engine.space.StripeOfSlot(slot)); err != nil {
		return 0, err
	}
	switch routes := w.standing.routes; {
	case w.standing.Role != Primary || !routes.Leads || move != 0 && routes.Move != move:
		return 0, errMoveIsOver
	case routes.shown.Has(slot) || move == 0 && routes.Arriving.Has(slot):
		return 0, nil
	}
	var keys [][]byte
	for key := range w.Keys.KeysInSlot(slot) {
		if keys = append(keys, bytes.Clone(key)); len(keys) == keysPerCommand {
			break
		}
	}
	if len(keys) > 0 {
		w.Keys.Expiry = keyspace.KeepExpired
		for _, key := range keys {
			w.Keys.Delete(key)
		}
		w.Changed(len(keys))
		w.Log("DEL", keys...)
		w.logEffects()
	}
	return len(keys), nil
}
