package rdb

import (
	"fmt"

	"redoubt/internal/types"
)

// An encoding says how to read the collections of one value type.
type encoding struct {
	layout     layout
	newBuilder func(*types.Limits) builder
}

var encodings = map[byte]encoding{
	typeList:              {repeated(plainString), newList},
	typeListZiplist:       {ziplist, newList},
	typeListZiplistNodes:  {repeated(ziplist), newList},
	typeListListpackNodes: {repeated(listNode), newList},

	typeSet:         {repeated(plainString), newSet},
	typeSetIntset:   {packed(walkIntset), newSet},
	typeSetListpack: {listpack, newSet},

	typeHash:         {repeated(plainString, plainString), newHash},
	typeHashZipmap:   {packed(walkZipmap), newHash},
	typeHashZiplist:  {ziplist, newHash},
	typeHashListpack: {listpack, newHash},

	typeTimedHash:              {timedFields, newTimedHash},
	typeTimedHashDraft:         {timedFieldsDraft, newTimedHash},
	typeTimedHashListpack:      {timedListpack, newTimedHash},
	typeTimedHashListpackDraft: {listpack, newTimedHash},

	typeSortedSet:           {repeated(plainString, plainDouble), sortedSetOf(binaryScore)},
	typeSortedSetTextScores: {repeated(plainString, textDouble), sortedSetOf(textScore)},
	typeSortedSetZiplist:    {ziplist, sortedSetOf(textScore)},
	typeSortedSetListpack:   {listpack, sortedSetOf(textScore)},
}

var valkeyEncodings = map[byte]encoding{
	typeValkeyTimedHash: {repeated(plainString, plainString, valkeyFieldTime), newTimedHash},
}

// readValue completes the record, whose key has been read.
func (r *Reader) readValue(valueType byte) {
	if r.version.dialect() == Valkey && valueType >= typeValkeyTimedHash {
		r.readCollection(valueType, valkeyEncodings[valueType])
		return
	}
	switch valueType {
	case typeString:
		r.element = r.in.string(r.element)
		r.record.String = r.element
	case typeStream, typeStream2, typeStream3, typeStream4, typeStream5:
		r.readStream(valueType)
	case typeModule:
		r.readModuleValue()
	case typeModuleDraft:
		r.in.fail(unsupported("module values of Redis 4.0's release candidates"))
	case typeArray:
		r.in.fail(unsupported("arrays"))
	case opKeyMetadata: // which starts a payload, where it has any
		r.in.fail(errKeyMetadata)
	default:
		r.readCollection(valueType, encodings[valueType])
	}
}

func (r *Reader) readCollection(valueType byte, encoding encoding) {
	if encoding.layout == nil {
		r.in.fail(fmt.Errorf("entries of the unknown type %d are %w", valueType, ErrUnknownType))
		return
	}
	to := encoding.newBuilder(r.limits)
	encoding.layout(r, to)
	collection, err := to.finish()
	r.in.fail(err)
	r.record.Collection = collection
}
