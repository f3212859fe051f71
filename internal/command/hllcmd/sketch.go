package hllcmd

import (
	"math"

	"redoubt/internal/command"
	"redoubt/internal/event"
	"redoubt/internal/keyspace"
	"redoubt/internal/types"
	"redoubt/internal/types/hll"
)

const (
	errNotASketch command.Error = "WRONGTYPE Key is not a valid HyperLogLog string value."
	errCorrupt    command.Error = "INVALIDOBJ Corrupted HLL object detected"
)

var recentCounts hll.Memo

// open returns a value's sketch, which changes in c.Scratch. A missing key gives an empty one.
func open(c *command.Context, value keyspace.Value) (hll.Sketch, error) {
	if !value.Exists() {
		return hll.Empty(c.Scratch), nil
	}
	if value.Kind != types.String {
		return hll.Sketch{}, command.ErrWrongType
	}
	sketch, err := hll.Open(value.Bytes, c.Scratch)
	if err != nil {
		return sketch, errNotASketch
	}
	return sketch, nil
}

func maxSparseBytes(c *command.Context) int {
	if isReplay := c.Keys.Expiry == keyspace.KeepExpired; isReplay {
		return math.MaxInt
	}
	return c.Limits.SparseHyperLogLogBytes
}

// store takes a sketch that has changed.
func store(c *command.Context, key []byte, sketch *hll.Sketch, expiresAtMs int64) {
	c.Scratch = sketch.Bytes()
	c.Keys.Put(key, keyspace.Value{Kind: types.String, Bytes: c.Scratch, ExpiresAtMs: expiresAtMs})
}

// finishWrite stores the first key, for PFADD and PFMERGE.
func finishWrite(c *command.Context, sketch *hll.Sketch, wasDense bool, expiresAtMs int64) {
	key := c.Args[1]
	sketch.ForgetCount()
	store(c, key, sketch, expiresAtMs)
	if sketch.IsDense() && !wasDense {
		c.Log("SET", key, sketch.Bytes(), []byte("KEEPTTL"))
	}
	c.Notify(event.String, "pfadd", key)
}

func add(c *command.Context) error {
	value := c.Keys.Get(c.Args[1])
	sketch, err := open(c, value)
	if err != nil {
		return err
	}
	wasDense, changes := sketch.IsDense(), 0
	if !value.Exists() {
		changes++
	}
	for _, element := range c.Args[2:] {
		raised, err := sketch.Add(element, maxSparseBytes(c))
		if err != nil {
			return errCorrupt
		}
		if raised {
			changes++
		}
	}
	if changes > 0 {
		finishWrite(c, &sketch, wasDense, value.ExpiresAtMs)
		c.Changed(changes)
	}
	c.Reply.Flag(changes > 0)
	return nil
}

func count(c *command.Context) error {
	if len(c.Args) > 2 {
		return countUnion(c)
	}
	sketch, err := open(c, c.Lookup(c.Args[1]))
	if err != nil {
		return err
	}
	estimate, err := recentCounts.Count(&sketch)
	if err != nil {
		return errCorrupt
	}
	c.Reply.Int64(estimate)
	return nil
}

func countUnion(c *command.Context) error {
	var union hll.Registers
	if _, err := mergeKeys(c, &union); err != nil {
		return err
	}
	c.Reply.Int64(union.Estimate())
	return nil
}

// mergeKeys merges every key of the command into union.
func mergeKeys(c *command.Context, union *hll.Registers) (anyDense bool, err error) {
	for _, key := range c.Args[1:] {
		sketch, err := open(c, c.Lookup(key))
		if err != nil {
			return false, err
		}
		if union.Merge(&sketch) != nil {
			return false, errCorrupt
		}
		anyDense = anyDense || sketch.IsDense()
	}
	return anyDense, nil
}

func merge(c *command.Context) error {
	var union hll.Registers
	anyDense, err := mergeKeys(c, &union)
	if err != nil {
		return err
	}
	value := c.Keys.Get(c.Args[1])
	sketch, err := open(c, value)
	if err != nil {
		return err
	}
	if anyDense && sketch.MakeDense() != nil || sketch.Absorb(&union, maxSparseBytes(c)) != nil {
		return errCorrupt
	}
	finishWrite(c, &sketch, anyDense, value.ExpiresAtMs)
	c.Changed(1)
	c.Reply.OK()
	return nil
}
