package bitcmd

import (
	"redoubt/internal/command"
	"redoubt/internal/keyspace"
	"redoubt/internal/types/bitmap"
)

// span is a start and an end, both included, that count from the end of the string if negative.
type span struct {
	start, end int64
	unitBits   int64
}

var wholeString = span{start: 0, end: -1, unitBits: 8}

func (s *span) parseUnit(arg []byte) error {
	if command.Is(arg, "bit") {
		s.unitBits = 1
	} else if !command.Is(arg, "byte") {
		return command.ErrSyntax
	}
	return nil
}

// within returns the bits [from, to) of b. An end before the string selects its first unit.
func (s span) within(b []byte) (from, to int64) {
	units := int64(len(b)) * 8 / s.unitBits
	first, last := command.ClampRanks(s.start, max(s.end, -units), int(units))
	return int64(first) * s.unitBits, int64(last) * s.unitBits
}

// Both commands answer for a missing key before they look at their range.

func count(c *command.Context) error {
	value, s := c.Lookup(c.Args[1]), wholeString
	b, err := bytesOf(value, new(keyspace.Digits))
	if err == nil && value.Exists() {
		s, err = parseCountSpan(c.Args[2:])
	}
	if err != nil {
		return err
	}
	from, to := s.within(b)
	c.Reply.Int64(bitmap.Count(b, from, to))
	return nil
}

func parseCountSpan(args [][]byte) (s span, err error) {
	if s = wholeString; len(args) == 0 {
		return s, nil
	}
	if len(args) != 2 && len(args) != 3 {
		return s, command.ErrSyntax
	}
	s.start, s.end, err = command.Ranks(args[0], args[1])
	switch {
	case err != nil:
	case s.end < s.start && s.start < 0: // empty, although both may lie before the string
		s.start, s.end = 1, 0
	case len(args) == 3:
		err = s.parseUnit(args[2])
	}
	return s, err
}

func position(c *command.Context) error {
	bit, err := command.Int(c.Args[2])
	if err != nil {
		return err
	}
	if bit&^1 != 0 {
		return command.Error("ERR The bit argument must be 1 or 0.")
	}
	value := c.Lookup(c.Args[1])
	if !value.Exists() {
		c.Reply.Int64(-bit) // all zeros: none is set, and the first is clear
		return nil
	}
	b, err := bytesOf(value, new(keyspace.Digits))
	if err != nil {
		return err
	}
	s, err := parsePositionSpan(c.Args[3:])
	if err != nil {
		return err
	}
	from, to := s.within(b)
	at, found := bitmap.Find(b, bit == 1, from, to)
	switch openEnded := len(c.Args) < 5; {
	case found:
		c.Reply.Int64(at)
	case bit == 0 && openEnded && from < to:
		c.Reply.Int64(to)
	default:
		c.Reply.Int(-1)
	}
	return nil
}

func parsePositionSpan(args [][]byte) (s span, err error) {
	if s = wholeString; len(args) > 3 {
		return s, command.ErrSyntax
	}
	if len(args) > 0 {
		s.start, err = command.Int(args[0])
	}
	if err == nil && len(args) > 2 {
		err = s.parseUnit(args[2])
	}
	if err == nil && len(args) > 1 {
		s.end, err = command.Int(args[1])
	}
	return s, err
}
