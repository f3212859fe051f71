package engine

import (
	"cmp"
	"context"
	"errors"

	"redoubt/internal/command"
	"redoubt/internal/store"
)

// ReplaceData puts a snapshot in the place of the data. Clients get LOADING while
// it is loaded. If it is in place, then settle runs before any command, under every lock.
//
// The caller is the one who may open an Upstream, and has none open.
func (e *Engine) ReplaceData(ctx context.Context, r store.Replacement, settle func()) error {
	return e.reloadBy(ctx, r.Direct, settle, func(clearDataset func() error) error {
		r.Clear = clearDataset
		return e.Store.Replace(ctx, r)
	})
}

// RewindData takes back the log after an offset, in the same way.
func (e *Engine) RewindData(ctx context.Context, offset int64, settle func()) error {
	return e.reloadBy(ctx, false, settle, func(clearDataset func() error) error { return e.Store.Rewind(ctx, offset, clearDataset) })
}

func (e *Engine) reloadBy(ctx context.Context, mustBeEmpty bool, settle func(), load func(clearDataset func() error) error) error {
	stopped := false
	err := load(func() error {
		if !stopped {
			// ctx is checked under the locks, so a replica that has been promoted keeps its data.
			err := e.WhenNotBusy(ctx, func() { stopped = (!mustBeEmpty || e.Data.IsEmpty()) && !e.loading.Swap(true) })
			if !stopped {
				return cmp.Or(err, errors.New("the data has changed meanwhile"))
			}
		}
		e.Data.Empty()
		return nil
	})
	switch {
	case stopped && errors.Is(err, store.ErrNotLoaded):
		e.reloads <- struct{}{}
	case stopped:
		e.resumeOnNewData(func() {
			if err == nil {
				settle()
			}
		})
	}
	return err
}

func (e *Engine) resumeOnNewData(first func()) {
	w := e.applier
	w.visit = visit{}
	w.readSettings()
	w.hold(e.space.AllStripes())
	defer w.hold(0)
	first()
	for db := range e.space.Databases() {
		w.Counts.Changes += int64(e.space.Census(db).Keys)
		w.handleReshaping(db, command.Swapped)
	}
	w.invalidateAll()
	w.ready = nil
	e.waitersPassedOver.Store(true) // the housekeeper serves them
	w.Counts.Changes++
	w.publish()
	e.loading.Store(false)
}
