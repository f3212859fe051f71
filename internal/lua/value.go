package lua

import (
	"math"

	"redoubt/internal/lowlevel"
)

// Type is the type of a Value.
type Type uint8

// The types. There is no full userdata, since no library makes any.
const (
	TypeNil Type = iota
	TypeBoolean
	TypeLightUserdata
	TypeNumber
	TypeString
	TypeTable
	TypeFunction
	TypeThread
	typeCount
)

var typeNames = [typeCount]string{
	"nil", "boolean", "userdata", "number", "string", "table", "function", "thread",
}

// String is the name that the function type gives.
func (t Type) String() string { return typeNames[t] }

// Value is any Lua value; the zero Value is nil. Making one never allocates.
// Compare Values with RawEqual, not ==.
//
// An interface beside a number would need no unsafe code, but is half as large
// again and allocates for every string.
type Value struct {
	// ref is empty for nil and false alone, and is numberMark for a number.
	ref lowlevel.Ref
	// bits is a number's float64. For the rest it has the Type at the bottom,
	// and for a string also its length and, once computed, its hash.
	bits uint64
}

const (
	typeMask     = 1<<4 - 1
	hashedFlag   = 1 << 4
	hashShift    = 5
	payloadShift = 32

	// MaxStringBytes is the length of the longest string.
	MaxStringBytes = math.MaxInt32
)

// Only the addresses of these matter. The second stands in wherever a true
// value has nothing to point to.
var numberMark, presentMark byte

// Nil is the nil value.
var Nil Value

// Bool makes a boolean.
func Bool(b bool) Value {
	if b {
		return Value{lowlevel.RefTo(&presentMark), uint64(TypeBoolean)}
	}
	return Value{bits: uint64(TypeBoolean)}
}

// Number makes a number.
func Number(f float64) Value { return Value{lowlevel.RefTo(&numberMark), math.Float64bits(f)} }

// Int makes a number from an integer.
func Int(n int) Value { return Number(float64(n)) }

// String makes a string that shares s and charges nothing, which suits
// constants and text that is already charged. Never give it a slice of a longer
// string: that would keep the rest alive uncounted. Use State.NewString.
func String(s string) Value {
	if s == "" {
		return Value{lowlevel.RefTo(&presentMark), uint64(TypeString)}
	}
	return Value{lowlevel.RefToText(s), uint64(uint32(len(s)))<<payloadShift | uint64(TypeString)}
}

// Key is String with the hash computed now, for a name that is looked up often.
func Key(s string) Value { return String(s).hashed() }

// LightUserdata makes an opaque value that equals only those with the same id.
// The id 0 prints as C's null pointer.
func LightUserdata(id uint32) Value {
	return Value{lowlevel.RefTo(&presentMark), uint64(id)<<payloadShift | uint64(TypeLightUserdata)}
}

func object[T any](p *T, t Type) Value { return Value{lowlevel.RefTo(p), uint64(t)} }

// Type returns the type of v.
func (v Value) Type() Type {
	if v.IsNumber() {
		return TypeNumber
	}
	return Type(v.bits & typeMask)
}

// IsNil reports whether v is nil.
func (v Value) IsNil() bool { return v == Value{} }

// Truthy reports whether v is neither nil nor false.
func (v Value) Truthy() bool { return v.ref != lowlevel.Ref{} }

// IsNumber reports whether v is a number, not counting numeric strings.
func (v Value) IsNumber() bool { return v.ref == lowlevel.RefTo(&numberMark) }

// IsString reports whether v is a string, not counting numbers.
func (v Value) IsString() bool { return v.bits&typeMask == uint64(TypeString) && !v.IsNumber() }

func (v Value) isObject(t Type) bool { return v.bits == uint64(t) && !v.IsNumber() }

// Float returns the number in v, which must be one.
func (v Value) Float() float64 { return math.Float64frombits(v.bits) }

// Text returns the string in v, or "" if v is not a string.
func (v Value) Text() string {
	if !v.IsString() {
		return ""
	}
	return v.text()
}

func (v Value) text() string { return v.ref.Text(int(v.bits >> payloadShift)) }

// Table returns the table in v, or nil if v is not a table.
func (v Value) Table() *Table {
	if !v.isObject(TypeTable) {
		return nil
	}
	return lowlevel.Deref[Table](v.ref)
}

// Function returns the function in v, or nil if v is not a function.
func (v Value) Function() *Function {
	if !v.isObject(TypeFunction) {
		return nil
	}
	return lowlevel.Deref[Function](v.ref)
}

func (v Value) thread() *thread {
	if !v.isObject(TypeThread) {
		return nil
	}
	return lowlevel.Deref[thread](v.ref)
}

// ToText converts a string or a number.
func (v Value) ToText() (string, bool) {
	if v.IsNumber() {
		return FormatNumber(v.Float()), true
	}
	return v.Text(), v.IsString()
}

// RawEqual compares without metamethods.
func RawEqual(a, b Value) bool {
	switch {
	case a.IsNumber():
		return b.IsNumber() && a.Float() == b.Float()
	case a == b:
		return true
	}
	return a.IsString() && b.IsString() && a.text() == b.text()
}

// hashed returns the string v with its hash. The hash decides the order of
// pairs, so it is that of Redis's Lua, which reads every byte. No table is large
// enough to miss the bits that do not fit.
func (v Value) hashed() Value {
	if v.bits&hashedFlag != 0 {
		return v
	}
	s := v.text()
	hash := uint32(len(s))
	for i := len(s) - 1; i >= 0; i-- {
		hash ^= hash<<5 + hash>>2 + uint32(s[i])
	}
	v.bits |= uint64(hash<<hashShift) | hashedFlag
	return v
}

func (v Value) hash() int { return int(uint32(v.bits) >> hashShift) }

// setNumber spares the collector's write barrier where a number replaces a number.
func (v *Value) setNumber(f float64) {
	v.bits = math.Float64bits(f)
	if !v.IsNumber() {
		v.ref = lowlevel.RefTo(&numberMark)
	}
}
