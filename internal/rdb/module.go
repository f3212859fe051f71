package rdb

import (
	"fmt"
	"strings"

	"redoubt/internal/types/bloom"
)

// A module's value is a 64-bit ID and then tagged items, so that a tool can
// pass over it without knowing the module. The ID is a name of nine characters,
// six bits each, and ten bits of version. Bloom filters have a name of our own,
// because RedisBloom would look for their items at other bits.
const (
	moduleAlphabet    = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_"
	moduleVersionBits = 10

	bloomModule  = "redoubtBF"
	bloomVersion = 1

	tagEnd      = 0
	tagSigned   = 1
	tagUnsigned = 2
	tagFloat    = 3
	tagDouble   = 4
	tagString   = 5
)

func moduleID(name string, version uint64) (id uint64) {
	for _, letter := range name {
		id = id<<6 | uint64(strings.IndexRune(moduleAlphabet, letter))
	}
	return id<<moduleVersionBits | version
}

func splitModuleID(id uint64) (name string, version uint64) {
	var letters [9]byte
	for i := range letters {
		letters[i] = moduleAlphabet[id<<(6*i)>>(64-6)]
	}
	return string(letters[:]), id % (1 << moduleVersionBits)
}

func (w *encoder) bloomFilter(filter *bloom.Filter) {
	w.number(moduleID(bloomModule, bloomVersion))
	w.number(tagString)
	w.string(filter.AppendHeader(nil))
	for offset, piece := range filter.Pieces(0) {
		w.number(tagUnsigned)
		w.number(uint64(offset))
		w.number(tagString)
		w.string(piece)
	}
	w.number(tagEnd)
}

func (r *Reader) readModuleValue() {
	switch name, version := splitModuleID(r.in.length()); {
	case name != bloomModule:
		r.in.fail(unsupported("module values of type " + name))
	case version != bloomVersion:
		r.in.fail(unsupported(fmt.Sprint("Bloom filters of encoding version ", version)))
	default:
		r.readBloomFilter()
	}
}

// expectNoModuleState reads what a module stores outside any key: its ID, when
// it is to be loaded, and items. An idle module writes none, or counts of zero.
func (r *Reader) expectNoModuleState() {
	name, _ := splitModuleID(r.in.length())
	r.expectTag(r.in.length(), tagUnsigned)
	r.in.length()
	if r.skipItems() {
		r.in.fail(unsupported("the settings and state of the module type " + name))
	}
}

// skipKeyMetadata passes a count, and that many classes of four bytes with their items.
func (r *Reader) skipKeyMetadata() {
	for n := r.in.length(); n > 0 && r.in.err == nil; n-- {
		r.in.fixed(4)
		r.skipItems()
		r.hasMetadata = true
	}
}

// skipItems reports whether any item was other than the integer zero.
func (r *Reader) skipItems() (holdsData bool) {
	in := &r.in
	for tag := in.length(); tag != tagEnd && in.err == nil; tag = in.length() {
		switch tag {
		case tagSigned, tagUnsigned:
			if in.length() == 0 {
				continue
			}
		case tagFloat:
			in.fixed(4)
		case tagDouble:
			in.fixed(8)
		case tagString:
			r.element = in.string(r.element)
		default:
			in.fail(corruptf("an item of a module has the unknown tag %d", tag))
		}
		holdsData = true
	}
	return holdsData
}

func (r *Reader) readBloomFilter() {
	// We write whole chunks, but for the last of a layer. Crumbs would each cost a chunk of memory.
	const maxUnbackedBytes = 32 << 20
	in, filter, backedBytes := &r.in, new(bloom.Filter), 0
	check := func(err error) {
		if err != nil {
			in.fail(corruptf("a Bloom filter: %v", err))
		}
	}
	r.record.Collection = filter
	if header := r.taggedString(); in.err == nil {
		check(filter.LoadHeader(header))
	}
	for tag := in.length(); tag != tagEnd && in.err == nil; tag = in.length() {
		r.expectTag(tag, tagUnsigned)
		if offset, piece := int64(in.length()), r.taggedString(); in.err == nil {
			check(filter.LoadPiece(offset, piece))
			backedBytes += len(piece)
		}
		if filter.Bytes() > backedBytes+maxUnbackedBytes {
			in.fail(corruptf("a Bloom filter's pieces are too small"))
		}
	}
}

func (r *Reader) taggedString() []byte {
	r.expectTag(r.in.length(), tagString)
	r.element = r.in.string(r.element)
	return r.element
}

func (r *Reader) expectTag(tag, want uint64) {
	if tag != want {
		r.in.fail(corruptf("an item of a module value has the tag %d where %d is due", tag, want))
	}
}
