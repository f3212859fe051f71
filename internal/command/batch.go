package command

import (
	"bytes"

	"redoubt/internal/keyspace"
	"redoubt/internal/resp"
)

// Request is a command that has been read and looked up, but not yet run.
type Request struct {
	Args    [][]byte // none for a blank line
	Size    int      // on the wire
	Spec    *Spec    // nil if there is no such command
	Stripes keyspace.Stripes
	Place   Place // only in a cluster
}

// Place is the hash slot of some keys. The zero Place is that of none.
type Place struct {
	Slot    uint16
	HasKeys bool
	IsSplit bool // over several slots
}

// PlaceOf returns the Place of one slot.
func PlaceOf(slot int) Place { return Place{Slot: uint16(slot), HasKeys: true} }

// Add makes the Place that of further keys too.
func (p *Place) Add(other Place) {
	if !p.HasKeys {
		*p = other
	} else if other.HasKeys && (other.IsSplit || other.Slot != p.Slot) {
		p.IsSplit = true
	}
}

// IsRunnable reports whether the request names a command and has its arity.
func (r *Request) IsRunnable() bool { return r.Spec != nil && r.Spec.Accepts(len(r.Args)) }

// Batch is consecutive requests, read ahead so that the cache misses for their
// keys overlap. It points into the input that it was read from.
type Batch struct {
	Requests []Request
	room     [maxBatchRequests]Request
	args     [][]byte
	hashes   []uint64
}

const (
	maxBatchRequests = 32
	maxBatchHashes   = 64

	// A batch that is cut short is read again, so it ends with any long request.
	maxBatchArgs = 1024
)

// Read fills the batch from the start of input, and reports whether more
// requests may follow. An error is about the bytes after the batch.
//
// A batch ends with any command that does not use data, since that may change
// the database, the settings or the way that the next request is read.
func (b *Batch) Read(parser *resp.Parser, input []byte, table *Table, space *keyspace.Keyspace) (more bool, err error) {
	b.Clear()
	for len(b.Requests) < maxBatchRequests && len(b.args) < maxBatchArgs {
		all, size, err := parser.Next(input, b.args)
		args := all[len(b.args):len(all):len(all)]
		if b.args, input = all, input[size:]; size == 0 {
			return false, err
		}
		spec := b.resolve(table, args)
		b.Requests = b.room[:len(b.Requests)+1]
		request := &b.Requests[len(b.Requests)-1]
		if request.Args, request.Size, request.Spec = args, size, spec; request.IsRunnable() {
			b.locate(space, request)
		}
		if spec == nil || !spec.UsesData() {
			break
		}
	}
	return len(input) > 0, nil
}

func (b *Batch) resolve(table *Table, args [][]byte) *Spec {
	if len(args) == 0 {
		return nil
	}
	if count := len(b.Requests); count > 0 {
		if last := &b.Requests[count-1]; bytes.Equal(last.Args[0], args[0]) && !last.Spec.IsSubcommand() {
			return last.Spec
		}
	}
	return table.Resolve(args)
}

func (b *Batch) locate(space *keyspace.Keyspace, request *Request) {
	spec, args := request.Spec, request.Args
	if spec.Flags&AllKeys != 0 || spec.ReachesAnyKey != nil && spec.ReachesAnyKey(args) {
		request.Stripes = space.AllStripes()
	}
	for key := range spec.KeysIn(args) {
		hash := space.Hash(key)
		if request.Stripes |= space.StripeOf(hash); space.HasSlots() {
			request.Place.Add(PlaceOf(space.SlotOf(hash)))
		}
		if len(b.hashes) < maxBatchHashes {
			b.hashes = append(b.hashes, hash)
		}
	}
}

// Prefetch starts to load the batch's keys. The caller holds no lock.
func (b *Batch) Prefetch(space *keyspace.Keyspace, db int) {
	if len(b.hashes) > 1 {
		space.Prefetch(db, b.hashes)
	}
}

// Clear lets go of the input, which may be huge.
func (b *Batch) Clear() {
	clear(b.Requests)
	clear(b.args)
	b.Requests, b.args, b.hashes = b.Requests[:0], b.args[:0], b.hashes[:0]
	if cap(b.args) > 4*maxBatchArgs {
		b.args = nil
	}
}
