package keyspace

import (
	"strconv"

	"redoubt/internal/numeric"
	"redoubt/internal/types"
)

// Value is what a key holds. The zero Value stands for a missing key.
//
// The Bytes of a Value from a View are the keyspace's own memory: read-only,
// and valid until that key changes or its stripe is unlocked.
type Value struct {
	Bytes       []byte           // a string, or a packed collection
	Large       types.Collection // a collection that has outgrown packing
	Integer     int64            // a string in the form of a number, if IsInteger
	ExpiresAtMs int64            // Unix time; zero for never
	Kind        types.Kind
	IsInteger   bool
	ownership   ownership
	clock       clock // for table.put alone
}

// ownership tells a box whether it may keep a Value's Bytes without copying.
type ownership uint8

const (
	borrowed  ownership = iota
	givenAway           // nobody else has them
	shared              // nobody changes them
)

// Digits is room for any Integer as text.
type Digits [20]byte

// Exists reports whether the key was there.
func (v *Value) Exists() bool { return v.Kind != types.None }

// Hold makes the Value a collection: its packed bytes if it has them, or else itself.
func (v *Value) Hold(collection types.Collection) {
	v.Kind = collection.Kind()
	if packed, ok := collection.Packed(); ok {
		v.Bytes = packed
	} else {
		v.Large = collection
	}
}

// Text returns a string value, using digits if it is held as a number.
func (v *Value) Text(digits *Digits) []byte {
	if v.IsInteger {
		return strconv.AppendInt(digits[:0], v.Integer, 10)
	}
	return v.Bytes
}

// noticeInteger has a string in the form of a number stored as one.
func (v *Value) noticeInteger() {
	if v.Kind == types.String && !v.IsInteger && len(v.Bytes) <= len(Digits{}) {
		v.Integer, v.IsInteger = numeric.ParseInt(v.Bytes)
	}
}

// asBytes is for a box, which holds a number only beside a very long key.
func (v *Value) asBytes() *Value {
	if !v.IsInteger {
		return v
	}
	return &Value{Bytes: v.Text(new(Digits))}
}
