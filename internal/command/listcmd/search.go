package listcmd

import (
	"bytes"
	"math"

	cmd "redoubt/internal/command"
	"redoubt/internal/types/list"
)

const (
	errZeroRank cmd.Error = "ERR RANK can't be zero: use 1 to start from the first match, 2 from the second ... " +
		"or use negative to start from the end of the list"
	errNegativeCount  cmd.Error = "ERR COUNT can't be negative"
	errNegativeMaxLen cmd.Error = "ERR MAXLEN can't be negative"
)

// search is the options of LPOS.
type search struct {
	rank    int64 // the first match to report; from the back if negative
	count   int64 // how many matches to report; 0 is all
	maxLen  int64 // how many elements to look at; 0 is all
	counted bool  // the reply is an array
}

var firstMatch = search{rank: 1, count: 1}

func parseSearch(options [][]byte) (s search, err error) {
	for s = firstMatch; len(options) > 0 && err == nil; options = options[2:] {
		if len(options) == 1 {
			return s, cmd.ErrSyntax
		}
		switch name, value := options[0], options[1]; {
		case cmd.Is(name, "rank"):
			if s.rank, err = cmd.IntBetween(value, -math.MaxInt64, math.MaxInt64); err == nil && s.rank == 0 {
				err = errZeroRank
			}
		case cmd.Is(name, "count"):
			s.counted = true
			s.count, err = cmd.IntAtLeast(value, 0, errNegativeCount)
		case cmd.Is(name, "maxlen"):
			s.maxLen, err = cmd.IntAtLeast(value, 0, errNegativeMaxLen)
		default:
			err = cmd.ErrSyntax
		}
	}
	return s, err
}

// run reports the index of each match that the search selects, and counts them.
func (s search) run(l *list.List, target []byte, report func(index int)) (found int) {
	from, index, step := list.Front, 0, 1
	if s.rank < 0 {
		from, index, step = list.Back, l.Len()-1, -1
	}
	toSkip, seen := max(s.rank, -s.rank)-1, int64(0)
	for element := range l.Walk(from, 0) {
		if bytes.Equal(element, target) {
			if toSkip--; toSkip < 0 {
				report(index)
				if found++; int64(found) == s.count {
					break
				}
			}
		}
		if seen++; seen == s.maxLen {
			break
		}
		index += step
	}
	return found
}

func positions(c *cmd.Context) error {
	s, err := parseSearch(c.Args[3:])
	if err != nil {
		return err
	}
	l, err := cmd.Read[list.List](c, c.Args[1])
	if err != nil {
		return err
	}
	start := c.Reply.Mark()
	found := s.run(l, c.Args[2], c.Reply.Int)
	if s.counted {
		c.Reply.Insert(start, func() { c.Reply.Array(found) })
	} else if found == 0 {
		c.Reply.Null()
	}
	return nil
}
