package rdb

import (
	"redoubt/internal/types"
)

// Record is one key with its value.
type Record struct {
	DB          int
	Key         []byte
	ExpiresAtMs int64 // Unix time; meaningful only with HasExpiry
	HasExpiry   bool
	String      []byte
	Collection  types.Collection // nil for a string
}

// isVoid reports whether the value is an empty collection that no key can hold.
func (r *Record) isVoid() bool {
	return r.Collection != nil && r.Collection.Len() == 0 && !r.Collection.Kind().MayBeEmpty()
}

const (
	headerBytes = len("REDIS0011")

	// bufferBytes spreads the cost of a system call over thousands of keys.
	bufferBytes = 256 << 10
)

// An entry of the file starts with one of these opcodes, or with a value type.
const (
	opKeyMetadata   = 243 // in Valkey, a slot that is being imported
	opSlotInfo      = 244
	opFunction      = 245
	opFunctionDraft = 246
	opModuleAux     = 247
	opIdle          = 248
	opFrequency     = 249
	opAux           = 250
	opResize        = 251
	opExpiryMs      = 252
	opExpirySeconds = 253
	opSelect        = 254
	opEnd           = 255
)

// The value types.
const (
	typeString              = 0
	typeList                = 1
	typeSet                 = 2
	typeSortedSetTextScores = 3
	typeHash                = 4
	typeSortedSet           = 5
	typeModuleDraft         = 6
	typeModule              = 7
	typeHashZipmap          = 9
	typeListZiplist         = 10
	typeSetIntset           = 11
	typeSortedSetZiplist    = 12
	typeHashZiplist         = 13
	typeListZiplistNodes    = 14
	typeStream              = 15
	typeStream2             = 19
	typeStream3             = 21
	typeHashListpack        = 16
	typeSortedSetListpack   = 17
	typeListListpackNodes   = 18
	typeSetListpack         = 20

	// From here on, Redis and Valkey number their types independently. These are Redis's.
	typeTimedHashDraft         = 22
	typeTimedHashListpackDraft = 23
	typeTimedHash              = 24
	typeTimedHashListpack      = 25
	typeStream4                = 26
	typeStream5                = 27
	typeArray                  = 28

	// These are Valkey's.
	typeValkeyTimedHash = 22
)

// The first byte of a length says how wide it is. Where a string is due, it
// may name a special encoding instead.
const (
	length14Bit = 0x40
	length32Bit = 0x80
	length64Bit = 0x81
	stringInt8  = 0xc0
	stringInt16 = 0xc1
	stringInt32 = 0xc2
	stringLZF   = 0xc3
)
