// Package dataset presents the keyspace to the store: as RDB to be written or
// loaded, and as something that the log's commands can be replayed on.
//
// Neither loading nor replay expires a key. A command that met a live key when
// it first ran must meet it again, however late that is, and the log says
// itself when each key went.
//
// Both take the lock of each key as a client would, so that INFO can report
// their progress.
package dataset

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"redoubt/internal/command"
	"redoubt/internal/command/catalog"
	"redoubt/internal/config"
	"redoubt/internal/keyspace"
	"redoubt/internal/script"
	"redoubt/internal/types"
)

// Dataset implements store.Dataset.
type Dataset struct {
	Space   *keyspace.Keyspace
	Scripts *script.Runtime // its function libraries are data

	// OnSnapshotCaughtUp follows whenever Space.SnapshotIsBehind turns false.
	// It is set before the first snapshot.
	OnSnapshotCaughtUp func()

	settings    *config.Live
	changes     atomic.Int64
	suspect     atomic.Bool
	halfChanged bool // guarded by all the locks of Space
	replayer    replayer
	claim       atomic.Pointer[Claim]

	snapshotKeys, snapshotKeysDone atomic.Int64
}

const (
	// stripesPerLoop keeps two loops from often wanting the same lock.
	stripesPerLoop = 8

	// Each stripe has its own partly filled slabs, which a small server cannot afford many of.
	minStripeBytes = 8 << 20
)

// New returns an empty dataset.
func New(settings *config.Live) *Dataset {
	c, stripes := settings.Current(), 1
	if c.EventLoops > 1 {
		stripes = stripesPerLoop * c.EventLoops
	}
	if c.MaxMemoryBytes > 0 {
		stripes = min(stripes, int(c.MaxMemoryBytes/minStripeBytes)+1)
	}
	space, scripts := keyspace.New(c.Databases, stripes), script.New()
	if c.Cluster.Enabled {
		space = keyspace.NewWithSlots(stripes)
	}
	return &Dataset{
		Space: space, Scripts: scripts, OnSnapshotCaughtUp: func() {}, settings: settings,
		replayer: newReplayer(space, command.NewTable(append([]command.Family{marks, scripts.Family()}, catalog.Families...)...)),
	}
}

// Changes counts the changes that AddChanges has reported.
func (d *Dataset) Changes() int64 { return d.changes.Load() }

// AddChanges reports changes, at any time after they were made. A late report
// can cause a needless save, but never prevent one.
func (d *Dataset) AddChanges(count int64) { d.changes.Add(count) }

var errSuspect = errors.New("the data in memory is being restored from the log")

// Distrust stops snapshots from starting, until Trust. The caller still holds
// the locks of the keys that may be wrong.
func (d *Dataset) Distrust() { d.suspect.Store(true) }

// Trust lets snapshots start again.
func (d *Dataset) Trust() { d.suspect.Store(false) }

// SetHalfChanged makes snapshots wait while a script that has written is without its locks. The caller holds them all.
func (d *Dataset) SetHalfChanged(halfChanged bool) { d.halfChanged = halfChanged }

// atRest calls do once no command runs, nor is half done.
func (d *Dataset) atRest(ctx context.Context, do func()) error {
	const pollInterval = 10 * time.Millisecond
	for done := false; ; time.Sleep(pollInterval) {
		d.WithAllKeys(func() {
			if done = !d.halfChanged; done {
				do()
			}
		})
		if done {
			return nil
		}
		if err := ctx.Err(); err != nil {
			return err
		}
	}
}

// Empty drops every key and library, and logs nothing.
func (d *Dataset) Empty() {
	d.WithAllKeys(func() {
		view := d.Space.NewView(nil)
		for db := range view.Databases() {
			view.Flush(db)
		}
		d.Scripts.DropLibraries()
	})
}

// IsEmpty reports that there is no key, expired or not, and no library. The caller holds every lock.
func (d *Dataset) IsEmpty() bool {
	for db := range d.Space.Databases() {
		if d.Space.Census(db).Keys > 0 {
			return false
		}
	}
	return len(d.Scripts.Libraries()) == 0
}

// CountLiveKeys counts those that have not expired, a few at a time, but no further than a limit.
func (d *Dataset) CountLiveKeys(limit int) (keys int) {
	const keysPerStep = 1024
	view := d.Space.NewView(nil)
	view.Expiry = keyspace.HideExpired
	for view.DB = 0; view.DB < view.Databases(); view.DB++ {
		for cursor, started := uint64(0), false; keys < limit && (cursor != 0 || !started); started = true {
			d.WithAllKeys(func() { cursor = view.Scan(cursor, keysPerStep, func([]byte, types.Kind) { keys++ }) })
		}
	}
	return keys
}

// WithAllKeys calls do while no command runs.
func (d *Dataset) WithAllKeys(do func()) {
	d.Space.Lock(d.Space.AllStripes())
	defer d.Space.Unlock(d.Space.AllStripes())
	do()
}
