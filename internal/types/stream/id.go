package stream

import (
	"cmp"
	"math"
	"strconv"
)

// ID names an entry. The zero ID is below every entry's.
type ID struct{ Ms, Seq uint64 }

// MaxID is the greatest ID.
var MaxID = ID{math.MaxUint64, math.MaxUint64}

// MaxIDBytes is the length of MaxID as text.
const MaxIDBytes = 41

// Compare orders IDs as cmp.Compare orders numbers.
func (id ID) Compare(other ID) int {
	if id.Ms != other.Ms {
		return cmp.Compare(id.Ms, other.Ms)
	}
	return cmp.Compare(id.Seq, other.Seq)
}

// Before reports whether id is less than other.
func (id ID) Before(other ID) bool {
	return id.Ms < other.Ms || id.Ms == other.Ms && id.Seq < other.Seq
}

// IsZero reports whether id is 0-0.
func (id ID) IsZero() bool { return id == ID{} }

// Next returns the following ID, if there is one.
func (id ID) Next() (next ID, ok bool) {
	if id.Seq++; id.Seq == 0 {
		id.Ms++
	}
	return id, !id.IsZero()
}

// Previous returns the preceding ID, if there is one.
func (id ID) Previous() (previous ID, ok bool) {
	if id.Seq--; id.Seq == math.MaxUint64 {
		id.Ms--
	}
	return id, id != MaxID
}

// Append appends the ID's text to dst.
func (id ID) Append(dst []byte) []byte {
	return strconv.AppendUint(append(strconv.AppendUint(dst, id.Ms, 10), '-'), id.Seq, 10)
}

func (id ID) String() string { return string(id.Append(nil)) }
