package stringcmd

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"slices"

	"github.com/zeebo/xxh3"

	"redoubt/internal/command"
	"redoubt/internal/event"
	"redoubt/internal/keyspace"
)

const (
	errDigestLength     command.Error = "ERR must be exactly 16 hexadecimal characters"
	errUnknownCondition command.Error = "ERR Invalid condition. Use IFEQ, IFNE, IFDEQ, or IFDNE"
	errComparesNoString command.Error = "ERR Key should be of string type if conditions are specified"
)

// digestOf returns a string's 64-bit XXH3 in hexadecimal.
func digestOf(text []byte) (digits [16]byte) {
	var sum [8]byte
	binary.BigEndian.PutUint64(sum[:], xxh3.Hash(text))
	hex.Encode(digits[:], sum[:])
	return digits
}

func digest(c *command.Context) error {
	value := c.Lookup(c.Args[1])
	if value.Exists() {
		digits := digestOf(value.Text(new(keyspace.Digits)))
		c.Reply.Bulk(digits[:])
	} else {
		c.Reply.Null()
	}
	return checkString(&value)
}

// allow reports whether a key's value meets the conditions. A missing key differs from everything.
func (o *options) allow(value *keyspace.Value) (bool, error) {
	switch {
	case !value.Exists():
		return o.given&(ifPresent|ifEqual|ifDigestEqual) == 0, nil
	case o.given&ifAbsent != 0:
		return false, nil
	case o.given&comparisons == 0:
		return true, nil
	}
	if err := checkString(value); err != nil {
		return false, err
	}
	text := value.Text(new(keyspace.Digits))
	if o.given&(ifEqual|ifUnequal) != 0 {
		return bytes.Equal(text, o.operand) == (o.given&ifEqual != 0), nil
	}
	digits := digestOf(text)
	if len(o.operand) != len(digits) {
		return false, errDigestLength
	}
	return bytes.EqualFold(digits[:], o.operand) == (o.given&ifDigestEqual != 0), nil
}

// comparisonOf returns the comparison that an argument names, or none.
func comparisonOf(arg []byte) option {
	for i := range keywords {
		if command.Is(arg, keywords[i].name) {
			return keywords[i].option & comparisons
		}
	}
	return 0
}

func isComparison(arg []byte) bool { return comparisonOf(arg) != 0 }

func deleteIfKeyUse(args [][]byte) command.KeyUse {
	if slices.ContainsFunc(args[2:], isComparison) {
		return command.RW | command.Delete
	}
	return command.RM | command.Delete
}

func deleteIf(c *command.Context) (err error) {
	if len(c.Args) != 2 && len(c.Args) != 4 {
		return command.WrongArity(c.Spec.FullName)
	}
	key, deletes := c.Args[1], true
	if len(c.Args) == 4 {
		if deletes, err = passes(c, key, &options{given: comparisonOf(c.Args[2]), operand: c.Args[3]}); err != nil {
			return err
		}
	}
	if deletes = deletes && c.Keys.Delete(key); deletes {
		c.ChangedKey(1, event.Generic, "del", key)
		c.Log("DEL", key)
	}
	c.Reply.Flag(deletes)
	return nil
}

// passes is allow for DELEX, which has errors of its own and none for a missing key.
func passes(c *command.Context, key []byte, o *options) (bool, error) {
	switch value := c.Lookup(key); {
	case !value.Exists():
		return false, nil
	case checkString(&value) != nil:
		return false, errComparesNoString
	case o.given == 0:
		return false, errUnknownCondition
	default:
		return o.allow(&value)
	}
}
