package lua

import (
	"iter"
	"math"
)

// Table is a Lua table. Its methods ignore metamethods. Those that write raise
// an error if it is read-only, and charge for any growth.
type Table struct {
	array []Value // the keys from 1 to len(array), with nil for those absent
	nodes []node  // the other keys; its length is zero or a power of two
	meta  *Table
	state *State
	mark  uint32
	free  int32 // every node from here on has had a key
	// missing has a bit for each metamethod known not to be in this table.
	missing  uint32
	readOnly bool
}

// NewTable makes a table with room for the keys from 1 to arraySize and for
// hashSize others. The sizes affect the order of iteration, as in lua_createtable.
func (l *State) NewTable(arraySize, hashSize int) *Table {
	nodeCount := l.nodesFor(hashSize)
	l.Charge(tableBytes + arraySize*valueBytes + nodeCount*nodeBytes)
	t := &Table{state: l, free: int32(nodeCount)}
	if arraySize > 0 {
		t.array = make([]Value, arraySize)
	}
	if nodeCount > 0 {
		t.nodes = make([]node, nodeCount)
	}
	return t
}

// Value returns t as a Value.
func (t *Table) Value() Value { return object(t, TypeTable) }

// Metatable returns the metatable, or nil.
func (t *Table) Metatable() *Table { return t.meta }

// SetMetatable sets the metatable, or removes it if meta is nil.
func (t *Table) SetMetatable(meta *Table) {
	t.CheckWritable()
	t.meta = meta
}

// ReadOnly reports whether writes are refused.
func (t *Table) ReadOnly() bool { return t.readOnly }

// SetReadOnly refuses or allows writes to t itself, not to the tables in it.
func (t *Table) SetReadOnly(readOnly bool) { t.readOnly = readOnly }

// CheckWritable raises an error if t is read-only.
func (t *Table) CheckWritable() {
	if t.readOnly {
		t.state.runError("Attempt to modify a readonly table")
	}
}

// Get returns t[key].
func (t *Table) Get(key Value) Value {
	if slot := t.find(key); slot != nil {
		return *slot
	}
	return Nil
}

// GetInt returns t[i].
func (t *Table) GetInt(i int) Value {
	if uint(i-1) < uint(len(t.array)) {
		return t.array[i-1]
	}
	return t.Get(Int(i))
}

// GetString returns t[name]. Get with a Key made beforehand is faster.
func (t *Table) GetString(name string) Value { return t.Get(String(name)) }

// Set does t[key] = v. It raises an error if the key is nil or NaN.
func (t *Table) Set(key, v Value) {
	t.CheckWritable()
	*t.slotFor(key) = v
}

// SetInt does t[i] = v.
func (t *Table) SetInt(i int, v Value) {
	if uint(i-1) < uint(len(t.array)) && !t.readOnly {
		t.array[i-1] = v
		return
	}
	t.Set(Int(i), v)
}

// SetString does t[name] = v. The name is shared, as by String.
func (t *Table) SetString(name string, v Value) { t.Set(Key(name), v) }

// Reset makes t like a new table from NewTable(arraySize, 0), writable and
// without a metatable. It reuses the array if that is about the right size.
func (t *Table) Reset(arraySize int) {
	const spareSlots = 32
	array := t.array
	if arraySize <= cap(array) && cap(array) <= arraySize+spareSlots {
		clear(array)
	} else {
		t.state.Charge(arraySize * valueBytes)
		array = make([]Value, arraySize)
	}
	*t = Table{state: t.state, array: array[:arraySize]}
}

// Len returns #t: where there are holes, the border that Lua 5.1 finds.
func (t *Table) Len() int {
	present, absent := 0, len(t.array)
	if absent == 0 || !t.array[absent-1].IsNil() {
		if len(t.nodes) == 0 {
			return absent
		}
		present, absent = t.bracketBorder()
	}
	for absent-present > 1 {
		if middle := (present + absent) / 2; t.GetInt(middle).IsNil() {
			absent = middle
		} else {
			present = middle
		}
	}
	return present
}

// bracketBorder finds a key that is present and a greater one that is absent,
// beyond a full array.
func (t *Table) bracketBorder() (present, absent int) {
	present, absent = len(t.array), len(t.array)+1
	for !t.GetInt(absent).IsNil() {
		if absent > (math.MaxInt32-2)/2 {
			for present = 0; !t.GetInt(present + 1).IsNil(); present++ {
				t.state.work--
			}
			return present, present + 1
		}
		present, absent = absent, absent*2
	}
	return present, absent
}

// Next returns the first entry at or after a cursor, which starts at 0, and the
// cursor to go on from. At the end the key is nil.
func (t *Table) Next(cursor int) (key, v Value, next int) {
	for ; cursor < len(t.array); cursor++ {
		if v := t.array[cursor]; !v.IsNil() {
			return Int(cursor + 1), v, cursor + 1
		}
		t.state.work--
	}
	for ; cursor-len(t.array) < len(t.nodes); cursor++ {
		if n := &t.nodes[cursor-len(t.array)]; !n.value.IsNil() {
			return n.key, n.value, cursor + 1
		}
		t.state.work--
	}
	return Nil, Nil, cursor
}

// All yields the entries in the order of pairs.
func (t *Table) All() iter.Seq2[Value, Value] {
	return func(yield func(key, v Value) bool) {
		key, v, cursor := t.Next(0)
		for !key.IsNil() && yield(key, v) {
			key, v, cursor = t.Next(cursor)
		}
	}
}

// cursorAfter returns the cursor that follows a key, if t has a place for it.
func (t *Table) cursorAfter(key Value) (int, bool) {
	if key.IsNil() {
		return 0, true
	}
	if i, ok := t.arrayIndex(key); ok {
		return i + 1, true
	}
	i := t.findNode(key)
	return len(t.array) + i + 1, i >= 0
}

// confirmCursor is cursorAfter, without the search if a guess is right.
func (t *Table) confirmCursor(key Value, guess int) (int, bool) {
	if i := guess - len(t.array) - 1; uint(i) < uint(len(t.nodes)) && t.nodes[i].key == key && !key.IsNil() {
		return guess, true
	}
	return t.cursorAfter(key)
}

// nextItem is a step of ipairs. At the end the key is nil.
func (t *Table) nextItem(previous int) (key, v Value) {
	if v = t.GetInt(previous + 1); v.IsNil() {
		return Nil, Nil
	}
	return Int(previous + 1), v
}

// setItems stores a constructor's items after the first so many.
func (t *Table) setItems(stored int, items []Value) {
	if size := stored + len(items); size > len(t.array) {
		t.resize(size, len(t.nodes))
	}
	copy(t.array[stored:], items)
}

func (t *Table) arrayIndex(key Value) (int, bool) {
	f := key.Float()
	i := int(f)
	return i - 1, key.IsNumber() && float64(i) == f && uint(i-1) < uint(len(t.array))
}

// find returns where the value for key is kept, or nil.
func (t *Table) find(key Value) *Value {
	if i, ok := t.arrayIndex(key); ok {
		return &t.array[i]
	}
	if i := t.findNode(key); i >= 0 {
		return &t.nodes[i].value
	}
	return nil
}

// slotFor is find, but adds the key if it is absent.
func (t *Table) slotFor(key Value) *Value {
	t.missing = 0
	if key.IsString() {
		key = t.state.hashKey(key)
	}
	if slot := t.find(key); slot != nil {
		return slot
	}
	if key.IsNil() {
		t.state.runError("table index is nil")
	}
	if key.IsNumber() && math.IsNaN(key.Float()) {
		t.state.runError("table index is NaN")
	}
	if slot := t.addNode(key); slot != nil {
		return slot
	}
	t.rehash(key)
	return t.placeNew(key)
}

// placeNew returns the slot for a key that is absent, and for which there is room.
func (t *Table) placeNew(key Value) *Value {
	if i, ok := t.arrayIndex(key); ok {
		return &t.array[i]
	}
	return t.addNode(key)
}
