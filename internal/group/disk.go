package group

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"math"
	"os"
	"path/filepath"
	"runtime/debug"
	"syscall"
	"time"

	"go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"
	"go.etcd.io/raft/v3/raftpb"
	"google.golang.org/protobuf/proto"

	"redoubt/internal/config"
	"redoubt/internal/control"
	"redoubt/internal/store"
	"redoubt/internal/vfs"
)

// docs/group.md gives the format.
const (
	fileName      = "group.db"
	formatVersion = 1
)

var (
	stateBucket, entriesBucket    = []byte("state"), []byte("entries")
	nodeKey, snapshotKey, hardKey = []byte("node"), []byte("snapshot"), []byte("hard")
	castagnoli                    = crc32.MakeTable(crc32.Castagnoli)

	errDamaged = errors.New("it is damaged; start this node with an empty data folder, and it is filled from the others")
)

// ownRecord is what a node keeps about itself.
type ownRecord struct {
	Format int `json:"format"`
	control.Identity
	Witness bool `json:"witness"`
}

// disk is a node's identity and its part of Raft's state.
type disk struct{ *bbolt.DB }

// CheckNotMember refuses a server without peers on a member's data, to which it would add writes that the group never saw.
func CheckNotMember(dir string) error {
	path := filepath.Join(store.DataDir(dir), fileName)
	if _, err := os.Stat(path); err == nil {
		return fmt.Errorf("the data in %s is that of a member of a group: start it with its peers or with cluster-enabled as before, or remove %s to have it stand alone for good", dir, path)
	}
	return nil
}

// reportDamage is deferred by what first reads the file, since bbolt trusts its pages, and panics or faults on a bad one.
func reportDamage(err *error, panickedOnFault bool) {
	if debug.SetPanicOnFault(panickedOnFault); recover() != nil {
		*err = errDamaged
	}
}

func openFile(path string) (db *bbolt.DB, err error) {
	defer reportDamage(&err, debug.SetPanicOnFault(true))
	db, err = bbolt.Open(path, 0o600, &bbolt.Options{Timeout: time.Second})
	if _, isSystem := errors.AsType[syscall.Errno](err); err != nil && !isSystem && !errors.Is(err, bolterrors.ErrTimeout) {
		err = fmt.Errorf("%w: %w", err, errDamaged)
	}
	return db, err
}

// Folder is where a node keeps its state.
func Folder(settings *config.Config) string {
	return cmp.Or(settings.Watching.StateDir, store.DataDir(settings.Dir))
}

func openDisk(folder string) (*disk, error) {
	path := filepath.Join(folder, fileName)
	db, err := openFile(path)
	if err != nil {
		return nil, fmt.Errorf("cannot open %s: %w", path, err)
	}
	if err := (vfs.OS{}).SyncDir(folder); err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return &disk{db}, nil
}

// put adds a checksum, which bbolt's pages lack.
func put(bucket *bbolt.Bucket, key, value []byte) error {
	return bucket.Put(key, binary.LittleEndian.AppendUint32(value, crc32.Checksum(value, castagnoli)))
}

func putMessage(bucket *bbolt.Bucket, key []byte, message proto.Message) error {
	encoded, err := proto.Marshal(message)
	return errors.Join(err, put(bucket, key, encoded))
}

func checked(stored []byte) ([]byte, error) {
	if end := len(stored) - crc32.Size; end >= 0 && binary.LittleEndian.Uint32(stored[end:]) == crc32.Checksum(stored[:end], castagnoli) {
		return stored[:end], nil
	}
	return nil, errDamaged
}

func decode(stored []byte, into proto.Message) error {
	value, err := checked(stored)
	if err != nil {
		return err
	}
	return proto.Unmarshal(value, into)
}

func changeOwnRecord(tx *bbolt.Tx, change func(*ownRecord) error) error {
	state, err := tx.CreateBucketIfNotExists(stateBucket)
	if err != nil {
		return err
	}
	var own ownRecord
	if stored := state.Get(nodeKey); stored != nil {
		value, err := checked(stored)
		if err == nil {
			err = json.Unmarshal(value, &own)
		}
		if err != nil {
			return err
		}
	}
	if err := change(&own); err != nil {
		return err
	}
	encoded, err := json.Marshal(own)
	return errors.Join(err, put(state, nodeKey, encoded))
}

// NewNodeID draws one at random.
func NewNodeID() control.NodeID {
	var random [8]byte
	_, _ = rand.Read(random[:]) // documented never to fail
	return control.NodeID(binary.LittleEndian.Uint64(random[:])>>1 | 1)
}

// boot makes the identity of this process durable, and returns all that was saved.
func (d *disk) boot(isWitness, unsafe bool) (identity control.Identity, saved control.Save, err error) {
	defer reportDamage(&err, debug.SetPanicOnFault(true))
	err = d.Update(func(tx *bbolt.Tx) error {
		firstBucket, _ := tx.Cursor().First()
		err := changeOwnRecord(tx, func(own *ownRecord) error {
			switch {
			case own.Format == 0 && firstBucket != nil:
				return errDamaged
			case own.Format == 0:
				own.Format, own.Witness, own.Node = formatVersion, isWitness, NewNodeID()
			case own.Format > formatVersion:
				return fmt.Errorf("it has format version %d, and this Redoubt reads up to version %d: run a newer release", own.Format, formatVersion)
			case own.Witness != isWitness:
				return errors.New("a sentinel and a server cannot take over each other's data folder")
			case firstBucket != nil && tx.Bucket(entriesBucket) == nil:
				return errDamaged
			}
			own.Identity = own.AtBoot(unsafe)
			identity = own.Identity
			return nil
		})
		if err != nil {
			return err
		}
		saved, err = load(tx)
		return err
	})
	return identity, saved, err
}

// reserve has the file take its room on the disk now, as pages that are free. A disk that the
// data has filled must still take the decision to go on without it, or the node would have to stop.
func (d *disk) reserve() error {
	const reservedBytes = 1 << 20
	ballast := []byte("ballast")
	err := d.Update(func(tx *bbolt.Tx) error {
		if tx.Size() >= reservedBytes {
			return nil
		}
		return tx.Bucket(stateBucket).Put(ballast, make([]byte, reservedBytes))
	})
	return errors.Join(err, d.Update(func(tx *bbolt.Tx) error { return tx.Bucket(stateBucket).Delete(ballast) }))
}

func load(tx *bbolt.Tx) (saved control.Save, err error) {
	state := tx.Bucket(stateBucket)
	entries, err := tx.CreateBucketIfNotExists(entriesBucket)
	// No checksum covers a key, and a node that took itself for new would forget its votes.
	if err != nil || state.Get(snapshotKey) == nil && state.Get(hardKey) == nil {
		return saved, err
	}
	saved = control.Save{Snapshot: new(raftpb.Snapshot), State: new(raftpb.HardState)}
	return saved, errors.Join(decode(state.Get(snapshotKey), saved.Snapshot), decode(state.Get(hardKey), saved.State),
		entries.ForEach(func(key, stored []byte) error {
			entry := new(raftpb.Entry)
			saved.Entries = append(saved.Entries, entry)
			if decode(stored, entry) != nil || !bytes.Equal(key, entryKey(entry.GetIndex())) {
				return errDamaged
			}
			return nil
		}))
}

func (d *disk) markUnsafe(unsafe bool) error {
	return d.Update(func(tx *bbolt.Tx) error {
		return changeOwnRecord(tx, func(own *ownRecord) error {
			own.Unsafe = unsafe
			return nil
		})
	})
}

func (d *disk) save(save *control.Save) error {
	return d.Update(func(tx *bbolt.Tx) error {
		state, entries := tx.Bucket(stateBucket), tx.Bucket(entriesBucket)
		var errs []error
		if save.NewID != 0 {
			errs = append(errs, changeOwnRecord(tx, func(own *ownRecord) error {
				own.Node = save.NewID
				return nil
			}))
		}
		if save.Snapshot != nil {
			last := save.Snapshot.GetMetadata().GetIndex()
			if save.Reset {
				last = math.MaxUint64
			}
			errs = append(errs, putMessage(state, snapshotKey, save.Snapshot), removeEntries(entries, 0, last))
		}
		if len(save.Entries) > 0 {
			errs = append(errs, removeEntries(entries, save.Entries[0].GetIndex(), math.MaxUint64))
		}
		for _, entry := range save.Entries {
			errs = append(errs, putMessage(entries, entryKey(entry.GetIndex()), entry))
		}
		if save.State != nil {
			errs = append(errs, putMessage(state, hardKey, save.State))
		}
		return errors.Join(errs...)
	})
}

func entryKey(index uint64) []byte { return binary.BigEndian.AppendUint64(nil, index) }

func removeEntries(entries *bbolt.Bucket, first, last uint64) error {
	for {
		key, _ := entries.Cursor().Seek(entryKey(first))
		if key == nil || binary.BigEndian.Uint64(key) > last {
			return nil
		}
		if err := entries.Delete(key); err != nil {
			return err
		}
	}
}
