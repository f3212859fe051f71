package dataset

import (
	"errors"
	"fmt"
	"hash/maphash"
	"io"
	"slices"

	"redoubt/internal/keyspace"
	"redoubt/internal/numeric"
	"redoubt/internal/rdb"
	"redoubt/internal/script"
	"redoubt/internal/store"
)

// LoadSnapshot fills the empty dataset from RDB.
func (d *Dataset) LoadSnapshot(r io.Reader) (store.Origin, error) {
	place, err := d.read(r, d.addLibrary, func(in *rdb.Reader) error { return loadKeys(d.Space, in) })
	if err == nil {
		d.WithAllKeys(func() { d.SetStreamDB(int(max(place.db, 0))) })
		d.claim.Store(nil)
		d.NoteClaim(place.claim)
	}
	return place.Origin, err
}

// streamPlace is where in a stream a snapshot was taken.
type streamPlace struct {
	store.Origin
	db    int64
	claim *Claim
}

func (d *Dataset) read(r io.Reader, onLibrary func([]byte) error, readKeys func(*rdb.Reader) error) (place streamPlace, err error) {
	in := rdb.NewReader(r, &d.settings.Current().Limits)
	in.OnLibrary, in.OnAux = onLibrary, func(name, value []byte) {
		switch string(name) {
		case auxID:
			place.ID = string(value)
		case auxOffset:
			place.Offset, _ = numeric.ParseInt(value)
		case auxStreamDB:
			place.db, _ = numeric.ParseInt(value)
		case ClaimName:
			place.claim = ParseClaim(value)
		}
	}
	if err = readKeys(in); err == nil && place.db >= int64(d.Space.Databases()) {
		err = errTooFewDatabases(d.Space)
	}
	return place, err
}

func (d *Dataset) addLibrary(code []byte) (err error) {
	d.WithAllKeys(func() { err = d.Scripts.AddLibrary(code) })
	return err
}

// CheckSnapshot refuses all that LoadSnapshot would, but keeps only 8 bytes of each key. Should
// two of those be equal by chance, the next try has another seed.
func (d *Dataset) CheckSnapshot(r io.Reader) (keys int, err error) {
	var hashes []uint64
	seed := maphash.MakeSeed()
	_, err = d.read(r, script.New().AddLibrary, func(in *rdb.Reader) error {
		for {
			switch record, err := in.Next(); {
			case errors.Is(err, io.EOF):
				return nil
			case err != nil:
				return err
			case record.DB >= d.Space.Databases():
				return errTooFewDatabases(d.Space)
			default:
				hashes = append(hashes, maphash.Bytes(seed, record.Key)+uint64(record.DB))
			}
		}
	})
	keys = len(hashes)
	if slices.Sort(hashes); err == nil && len(slices.Compact(hashes)) < keys {
		err = fmt.Errorf("%w: a key occurs twice", rdb.ErrCorrupt)
	}
	return keys, err
}

func errTooFewDatabases(space *keyspace.Keyspace) error {
	if space.HasSlots() {
		return errors.New("it uses other databases than 0, which a cluster does not have: " +
			"start without cluster-enabled, empty them, and run BGREWRITEAOF")
	}
	return fmt.Errorf("it uses more than the %d databases that are configured: raise the databases directive", space.Databases())
}
