package dataset

import (
	"errors"
	"fmt"
	"io"

	"redoubt/internal/command/records"
	"redoubt/internal/keyspace"
	"redoubt/internal/rdb"
)

// loader stores keys a batch at a time. Each new key misses the cache in its
// table, and the misses of a batch overlap.
type loader struct {
	space *keyspace.Keyspace
	view  keyspace.View

	batch  []loadedKey // all of the view's database
	hashes []uint64    // of the same keys
	bytes  []byte      // their names and strings, which the reader is about to overwrite
}

type loadedKey struct {
	name      []byte
	value     keyspace.Value
	endOffset int64
}

const (
	loaderBatchKeys  = 32
	loaderBatchBytes = 64 << 10
)

// loadKeys fills an empty keyspace with all that in yields, expired or not.
func loadKeys(space *keyspace.Keyspace, in *rdb.Reader) error {
	l := loader{space: space, view: space.NewView(nil), bytes: make([]byte, 0, loaderBatchBytes)}
	l.view.Expiry = keyspace.KeepExpired
	for {
		record, err := in.Next()
		if err == nil {
			err = l.add(record, in.Offset())
		} else if errors.Is(err, io.EOF) {
			return l.flush()
		}
		if err != nil {
			return err
		}
	}
}

func (l *loader) add(record *rdb.Record, endOffset int64) error {
	if record.DB != l.view.DB {
		if record.DB >= l.view.Databases() {
			return errTooFewDatabases(l.view.Databases())
		}
		if err := l.flush(); err != nil {
			return err
		}
		l.view.DB = record.DB
	}
	mayWait := len(l.batch) < loaderBatchKeys && len(l.bytes)+len(record.Key)+len(record.String) <= loaderBatchBytes
	if mayWait {
		record.Key, record.String = l.keep(record.Key), l.keep(record.String)
	}
	l.batch = append(l.batch, loadedKey{record.Key, records.ValueOf(record), endOffset})
	if l.hashes = append(l.hashes, l.space.Hash(record.Key)); mayWait {
		return nil
	}
	return l.flush()
}

func (l *loader) keep(text []byte) []byte {
	l.bytes = append(l.bytes, text...)
	return l.bytes[len(l.bytes)-len(text):]
}

func (l *loader) flush() error {
	l.space.Prefetch(l.view.DB, l.hashes)
	for i := range l.batch {
		if key := &l.batch[i]; !l.store(key, l.hashes[i]) {
			return fmt.Errorf("%w: the key that ends at offset %d occurs twice", rdb.ErrCorrupt, key.endOffset)
		}
	}
	l.batch, l.hashes, l.bytes = l.batch[:0], l.hashes[:0], l.bytes[:0]
	return nil
}

func (l *loader) store(key *loadedKey, hash uint64) (isNew bool) {
	stripe := l.space.StripeOf(hash)
	l.space.Lock(stripe)
	defer l.space.Unlock(stripe)
	var old keyspace.Value
	if l.view.Load(key.name, &old) {
		return false
	}
	l.view.Put(key.name, key.value)
	l.view.Logged(0)
	return true
}
