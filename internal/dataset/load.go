package dataset

import (
	"errors"
	"fmt"
	"io"

	"redoubt/internal/numeric"
	"redoubt/internal/rdb"
	"redoubt/internal/script"
	"redoubt/internal/store"
)

// LoadSnapshot fills the empty dataset from RDB.
func (d *Dataset) LoadSnapshot(r io.Reader) (origin store.Origin, err error) {
	in := rdb.NewReader(r, &d.settings.Current().Limits)
	var streamDB int64
	in.OnAux = func(name, value []byte) {
		switch string(name) {
		case auxID:
			origin.ID = string(value)
		case auxOffset:
			origin.Offset, _ = numeric.ParseInt(value)
		case auxStreamDB:
			streamDB, _ = numeric.ParseInt(value)
		}
	}
	in.OnLibrary = d.addLibrary
	err = loadKeys(d.Space, in)
	if err == nil && streamDB >= int64(d.Space.Databases()) {
		err = errTooFewDatabases(d.Space.Databases())
	}
	if err == nil {
		d.WithAllKeys(func() { d.SetStreamDB(int(max(streamDB, 0))) })
	}
	return origin, err
}

func (d *Dataset) addLibrary(code []byte) (err error) {
	d.WithAllKeys(func() { err = d.Scripts.AddLibrary(code) })
	return err
}

// CheckSnapshot reads RDB as LoadSnapshot would, but keeps nothing.
func (d *Dataset) CheckSnapshot(r io.Reader) (keys int, err error) {
	in := rdb.NewReader(r, &d.settings.Current().Limits)
	in.OnLibrary = script.New().AddLibrary
	for ; ; keys++ {
		switch record, err := in.Next(); {
		case errors.Is(err, io.EOF):
			return keys, nil
		case err != nil:
			return 0, err
		case record.DB >= d.Space.Databases():
			return 0, errTooFewDatabases(d.Space.Databases())
		}
	}
}

func errTooFewDatabases(databases int) error {
	return fmt.Errorf("it uses more than the %d databases that are configured: raise the databases directive", databases)
}
