package rdb

import "fmt"

// An encoding says how to read the collections of one value type.
type encoding struct {
	layout layout
	shape  *shape
}

var encodings = [256]encoding{
	typeList:              {repeated(plainString), listShape},
	typeListZiplist:       {ziplist, listShape},
	typeListZiplistNodes:  {repeated(ziplist), listShape},
	typeListListpackNodes: {repeated(listNode), listShape},

	typeSet:         {repeated(plainString), setShape},
	typeSetIntset:   {packed(walkIntset), setShape},
	typeSetListpack: {listpack, setShape},

	typeHash:         {repeated(plainString, plainString), hashShape},
	typeHashZipmap:   {packed(walkZipmap), hashShape},
	typeHashZiplist:  {ziplist, hashShape},
	typeHashListpack: {listpack, hashShape},

	typeTimedHash:              {timedFields, timedHashShape},
	typeTimedHashDraft:         {timedFieldsDraft, timedHashShape},
	typeTimedHashListpack:      {timedListpack, timedHashShape},
	typeTimedHashListpackDraft: {listpack, timedHashShape},

	typeSortedSet:           {repeated(plainString, plainDouble), binaryScoresShape},
	typeSortedSetTextScores: {repeated(plainString, textDouble), textScoresShape},
	typeSortedSetZiplist:    {ziplist, textScoresShape},
	typeSortedSetListpack:   {listpack, textScoresShape},
}

var valkeyEncodings = map[byte]encoding{
	typeValkeyTimedHash: {repeated(plainString, plainString, valkeyFieldTime), timedHashShape},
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
	r.builder.start(encoding.shape)
	if encoding.layout(r, &r.builder); r.in.err == nil {
		collection, err := r.builder.finish()
		r.in.fail(err)
		r.record.Collection = collection
	}
}
