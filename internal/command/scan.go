package command

import (
	"math"
	"strconv"
	"strings"

	"redoubt/internal/glob"
	"redoubt/internal/resp"
)

// Scan is one call of SCAN, HSCAN, SSCAN or ZSCAN.
type Scan struct {
	Count   int
	Type    []byte // SCAN's TYPE option, or nil
	pattern []byte
	reply   *resp.Writer
	start   resp.Mark
}

// Cursor reads a cursor as C's strtoul does: a sign is allowed, and nothing is zero.
func Cursor(arg []byte) (uint64, error) {
	text := string(Quotable(arg))
	if text == "" {
		return 0, nil
	}
	digits, negative := strings.CutPrefix(text, "-")
	if !negative {
		digits = strings.TrimPrefix(text, "+")
	}
	cursor, err := strconv.ParseUint(digits, 10, 64)
	if err != nil {
		return 0, Error("ERR invalid cursor")
	}
	if negative {
		cursor = -cursor
	}
	return cursor, nil
}

// StartScan reads the options that follow the cursor. The handler then writes
// the elements that it Wants, and calls Finish.
func (c *Context) StartScan(options [][]byte, allowType bool) (Scan, error) {
	scan := Scan{Count: 10, reply: &c.Reply, start: c.Reply.Mark()}
	for ; len(options) > 0; options = options[2:] {
		switch {
		case len(options) < 2:
			return scan, ErrSyntax
		case Is(options[0], "count"):
			count, err := Int(options[1])
			if err != nil {
				return scan, err
			}
			if count < 1 {
				return scan, ErrSyntax
			}
			scan.Count = int(min(count, math.MaxInt32))
		case Is(options[0], "match"):
			scan.pattern = Pattern(options[1])
		case Is(options[0], "type") && allowType:
			scan.Type = append([]byte{}, options[1]...)
		default:
			return scan, ErrSyntax
		}
	}
	return scan, nil
}

// Pattern returns a glob pattern, or nil if it lets everything through.
func Pattern(arg []byte) []byte {
	if string(arg) == "*" {
		return nil
	}
	return append([]byte{}, arg...)
}

// Wants reports whether a key, field or member passes MATCH.
func (s *Scan) Wants(name []byte) bool { return s.pattern == nil || glob.Match(s.pattern, name) }

// Finish completes the reply, given the next cursor and the number of strings written.
func (s *Scan) Finish(next uint64, written int) {
	s.reply.Insert(s.start, func() {
		s.reply.Array(2)
		s.reply.BulkInt(int64(next))
		s.reply.Array(written)
	})
}

// EmptyScan replies to the scan of a missing key, whose options Redis does not read.
func (c *Context) EmptyScan() {
	scan := Scan{reply: &c.Reply, start: c.Reply.Mark()}
	scan.Finish(0, 0)
}
