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

// refusal explains a value type that has no encoding here.
func refusal(valueType byte, fromValkey bool) error {
	switch {
	case valueType == typeModuleDraft:
		return unsupported("module values")
	case !fromValkey && (valueType == 26 || valueType == 27):
		return unsupported("streams in the newer formats of Redis 8")
	}
	return unsupported(fmt.Sprintf("entries of the unknown type %d", valueType))
}

// readValue completes the record, whose key has been read.
func (r *Reader) readValue(valueType byte) {
	if valueType == typeString {
		r.element = r.in.string(r.element)
		r.record.String = r.element
		return
	}
	if valueType == typeStream || valueType == typeStream2 || valueType == typeStream3 {
		r.readStream(valueType)
		return
	}
	if valueType == typeModule {
		r.readModuleValue()
		return
	}
	encoding, known := encodings[valueType]
	if r.fromValkey && valueType >= typeValkeyTimedHash {
		encoding, known = valkeyEncodings[valueType]
	}
	if !known {
		r.in.fail(refusal(valueType, r.fromValkey))
		return
	}
	to := encoding.newBuilder(r.limits)
	encoding.layout(r, to)
	collection, err := to.finish()
	r.in.fail(err)
	r.record.Collection = collection
}
