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

	typeSortedSet:           {repeated(plainString, plainDouble), sortedSetOf(binaryScore)},
	typeSortedSetTextScores: {repeated(plainString, textDouble), sortedSetOf(textScore)},
	typeSortedSetZiplist:    {ziplist, sortedSetOf(textScore)},
	typeSortedSetListpack:   {listpack, sortedSetOf(textScore)},
}

// refusal explains a value type that has no encoding here. From 22 on, Redis
// and Valkey number their types independently.
func refusal(valueType byte, fromValkey bool) error {
	switch valueType {
	case 6, 7:
		return unsupported("module values")
	case 22:
		return unsupported("hashes with field expiry")
	}
	if !fromValkey {
		switch valueType {
		case 23, 24, 25:
			return unsupported("hashes with field expiry")
		case 26, 27:
			return unsupported("streams")
		}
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
	encoding, known := encodings[valueType]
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
