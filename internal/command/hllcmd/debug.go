package hllcmd

import (
	"bytes"
	"fmt"
	"math"
	"strconv"

	"redoubt/internal/command"
	"redoubt/internal/types"
	"redoubt/internal/types/hll"
)

func debug(c *command.Context) error {
	action, key := c.Args[1], c.Args[2]
	value := c.Keys.Get(key)
	if !value.Exists() {
		return command.Error("ERR The specified key does not exist")
	}
	sketch, err := open(c, value)
	if err != nil {
		return err
	}
	wasDense := sketch.IsDense()
	switch command.Lower(action) {
	case "encoding":
		c.Reply.Status(map[bool]string{true: "dense", false: "sparse"}[wasDense])
		return nil
	case "decode":
		return writeRuns(c, &sketch)
	case "todense":
		c.Reply.Flag(!wasDense)
	case "getreg": // which makes the sketch dense too, as in Redis
		var registers hll.Registers
		err = registers.Merge(&sketch)
		c.Reply.Array(len(registers))
		for _, register := range &registers {
			c.Reply.Int(int(register))
		}
	default:
		return command.Errorf("ERR Unknown PFDEBUG subcommand '%s'", action)
	}
	if err != nil || sketch.MakeDense() != nil {
		return errCorrupt
	}
	if !wasDense {
		store(c, key, &sketch, value.ExpiresAtMs)
		c.Changed(1)
		c.Notify(0, "pfdebug", key)
	}
	return nil
}

func writeRuns(c *command.Context, sketch *hll.Sketch) error {
	if sketch.IsDense() {
		return command.Error("ERR HLL encoding is not sparse")
	}
	var text []byte
	for run := range sketch.Runs() {
		switch {
		case run.Value > 0:
			text = fmt.Appendf(text, "v:%d,%d ", run.Value, run.Length)
		case run.Bytes == 1:
			text = fmt.Appendf(text, "z:%d ", run.Length)
		default:
			text = fmt.Appendf(text, "Z:%d ", run.Length)
		}
	}
	c.Reply.Bulk(bytes.TrimSpace(text))
	return nil
}

// selfTest feeds the same elements to a sketch that starts sparse and to one
// that is dense at once. It stops at a number that takes milliseconds.
func selfTest(c *command.Context) error {
	const (
		elements  = 1 << 16
		tolerance = 0.05 // six standard errors
	)
	sketches := [2]hll.Sketch{hll.Empty(nil), hll.Empty(nil)}
	limits := [2]int{types.DefaultLimits.SparseHyperLogLogBytes, 0}
	var element []byte
	for added := int64(1); added <= elements; added++ {
		element = strconv.AppendInt(element[:0], added, 10)
		for i := range sketches {
			if _, err := sketches[i].Add(element, limits[i]); err != nil {
				return command.Errorf("TESTFAILED %v", err)
			}
		}
		if isPowerOfTwo := added&(added-1) == 0; !isPowerOfTwo {
			continue
		}
		var first, second hll.Registers
		if first.Merge(&sketches[0]) != nil || second.Merge(&sketches[1]) != nil || first != second {
			return command.Errorf("TESTFAILED the encodings disagree after %d elements", added)
		}
		if estimate := first.Estimate(); math.Abs(float64(estimate-added)) > tolerance*float64(added) {
			return command.Errorf("TESTFAILED %d elements were estimated as %d", added, estimate)
		}
	}
	c.Reply.OK()
	return nil
}
