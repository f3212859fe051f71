package lua

import (
	"math"
	"math/bits"
)

// node is an entry in the hash part of a table. Keys with the same home are
// chained through the nodes themselves, and a chain starts at its home. A key
// stays when its value becomes nil, so that next can go on from it.
type node struct {
	key, value Value
	link       int32 // one more than the index of the next node, or 0
}

// maxSizeBits bounds each part of a table.
const maxSizeBits = 26

// hashKey is hashed, with the work counted.
func (l *State) hashKey(key Value) Value {
	if key.bits&hashedFlag != 0 {
		return key
	}
	l.work -= len(key.text()) / 2
	return key.hashed()
}

// home returns the node where a key's chain starts. A string must be hashed.
func (t *Table) home(key Value) int {
	mask := len(t.nodes) - 1
	switch key.Type() {
	case TypeString:
		return key.hash() & mask
	case TypeNumber:
		if key.Float() == 0 {
			return 0
		}
		return int((uint32(key.bits) + uint32(key.bits>>32)) % uint32(mask|1))
	case TypeBoolean:
		if key.Truthy() {
			return 1 & mask
		}
		return 0
	case TypeLightUserdata:
		return int(key.bits>>payloadShift) % (mask | 1)
	default:
		return int(uint32(key.ref.Address()) % uint32(mask|1))
	}
}

// findNode returns the index of the node with key, or -1. Anyone can make keys
// collide under a known hash, so each step along a chain counts as work.
func (t *Table) findNode(key Value) int {
	if len(t.nodes) == 0 || key.IsNil() {
		return -1
	}
	if key.IsString() {
		return t.findText(t.state.hashKey(key))
	}
	i := t.home(key)
	for i >= 0 && !RawEqual(key, t.nodes[i].key) {
		i = int(t.nodes[i].link) - 1
		t.state.work--
	}
	return i
}

// findText is findNode for a hashed string.
func (t *Table) findText(key Value) int {
	nodes := t.nodes
	for i := key.hash() & (len(nodes) - 1); uint(i) < uint(len(nodes)); i = int(nodes[i].link) - 1 {
		if other := nodes[i].key; other.bits == key.bits {
			if other.ref == key.ref {
				return i
			}
			t.state.work -= len(key.text()) / BytesPerWork
			if !other.IsNumber() && other.text() == key.text() {
				return i
			}
		}
		t.state.work--
	}
	return -1
}

// field returns t[key] for a hashed string.
func (t *Table) field(key Value) Value {
	if i := t.findText(key); i >= 0 {
		return t.nodes[i].value
	}
	return Nil
}

// addNode places a new key and returns its slot, or nil if there is no room.
func (t *Table) addNode(key Value) *Value {
	if len(t.nodes) == 0 {
		return nil
	}
	homeIndex := t.home(key)
	home := &t.nodes[homeIndex]
	if home.value.IsNil() {
		home.key = key
		return &home.value
	}
	spareLink := t.takeFreeNode()
	if spareLink == 0 {
		return nil
	}
	spare := &t.nodes[spareLink-1]
	previous := t.home(home.key)
	if previous == homeIndex {
		*spare = node{key: key, link: home.link}
		home.link = spareLink
		return &spare.value
	}
	// The occupant belongs to another chain, and has to make way.
	for int(t.nodes[previous].link)-1 != homeIndex {
		previous = int(t.nodes[previous].link) - 1
		t.state.work--
	}
	t.nodes[previous].link = spareLink
	*spare, *home = *home, node{key: key}
	return &home.value
}

// takeFreeNode returns a link to the last node that never had a key, or 0.
func (t *Table) takeFreeNode() int32 {
	for t.free > 0 {
		t.free--
		if t.nodes[t.free].key.IsNil() {
			return t.free + 1
		}
	}
	return 0
}

// census counts keys. Those that could live in an array are also counted by the
// smallest power of two that is not below them.
type census struct {
	keys, indexes int
	byPower       [maxSizeBits + 1]int32
}

func (c *census) add(key Value) {
	c.keys++
	if f := key.Float(); key.IsNumber() && f >= 1 && f <= 1<<maxSizeBits && f == math.Trunc(f) {
		c.addIndex(int(f) - 1)
	}
}

func (c *census) addIndex(fromZero int) {
	c.indexes++
	c.byPower[bits.Len(uint(fromZero))]++
}

// rehash resizes t for its keys and one more. The array gets the largest power
// of two that would be more than half full.
func (t *Table) rehash(newKey Value) {
	var c census
	for i, v := range t.array {
		if !v.IsNil() {
			c.addIndex(i)
		}
	}
	c.keys = c.indexes
	c.add(newKey)
	for i := range t.nodes {
		if n := &t.nodes[i]; !n.value.IsNil() {
			c.add(n.key)
		}
	}
	arraySize, inArray := 0, 0
	for power, below := 0, 0; power <= maxSizeBits && 1<<power/2 < c.indexes; power++ {
		below += int(c.byPower[power])
		if c.byPower[power] > 0 && below > 1<<power/2 {
			arraySize, inArray = 1<<power, below
		}
	}
	t.resize(arraySize, c.keys-inArray)
}

// resize works on a copy, so that t is whole if it is interrupted.
func (t *Table) resize(arraySize, hashSize int) {
	l := t.state
	nodeCount := l.nodesFor(hashSize)
	resized := Table{state: l, array: t.array, free: int32(nodeCount)}
	if arraySize == len(t.array) {
		l.work -= arraySize
		l.Charge(nodeCount * nodeBytes)
	} else {
		l.Charge(nodeCount*nodeBytes + arraySize*valueBytes)
		resized.array = l.memory.spareArrays.take(arraySize)
		copy(resized.array, t.array)
	}
	resized.nodes = l.memory.spareNodes.take(nodeCount)
	for i := arraySize; i < len(t.array); i++ {
		resized.adopt(Int(i+1), t.array[i])
	}
	for i := len(t.nodes) - 1; i >= 0; i-- {
		resized.adopt(t.nodes[i].key, t.nodes[i].value)
	}
	if l.memory.spareNodes.keep(t.nodes); arraySize != len(t.array) {
		l.memory.spareArrays.keep(t.array)
	}
	t.array, t.nodes, t.free = resized.array, resized.nodes, resized.free
}

// adopt adds an entry for which there is known to be room.
func (t *Table) adopt(key, v Value) {
	if t.state.Work(1); !v.IsNil() {
		*t.placeNew(key) = v
	}
}

// GrownSize is the size of an array that was filled an item at a time. It
// decides the array's length once a script has made holes in it.
func GrownSize(items int) int {
	if items <= 0 {
		return 0
	}
	return 1 << bits.Len(uint(items-1))
}

func (l *State) nodesFor(keys int) int {
	if keys > 1<<maxSizeBits {
		l.runError("table overflow")
	}
	return GrownSize(keys)
}
