package stringcmd

import (
	"slices"

	"redoubt/internal/command"
	"redoubt/internal/keyspace"
)

type lcsOptions struct {
	lengthOnly, indexes, withLengths bool
	minMatchBytes                    int64
}

func lcs(c *command.Context) error {
	first, second := c.Lookup(c.Args[1]), c.Lookup(c.Args[2])
	if checkString(&first) != nil || checkString(&second) != nil {
		return command.Error("ERR The specified keys must contain string values")
	}
	var o lcsOptions
	if err := o.parse(c.Args[3:]); err != nil {
		return err
	}
	a, b := first.Text(new(keyspace.Digits)), second.Text(new(keyspace.Digits))
	// Redis's limit, which is the size of its table; it also bounds the time.
	if int64(len(a)+1)*int64(len(b)+1) > c.MaxStringBytes/4 {
		return command.Error("ERR Insufficient memory, transient memory for LCS exceeds proto-max-bulk-len")
	}

	matches, total := commonRuns(a, b)
	switch {
	case o.lengthOnly:
		c.Reply.Int(total)
	case o.indexes:
		o.replyWithIndexes(c, matches, total)
	default:
		text := make([]byte, 0, total)
		for _, m := range slices.Backward(matches) {
			text = append(text, a[m.inA:m.inA+m.length]...)
		}
		c.Reply.Bulk(text)
	}
	return nil
}

func (o *lcsOptions) parse(args [][]byte) (err error) {
	for ; len(args) > 0 && err == nil; args = args[1:] {
		switch {
		case command.Is(args[0], "len"):
			o.lengthOnly = true
		case command.Is(args[0], "idx"):
			o.indexes = true
		case command.Is(args[0], "withmatchlen"):
			o.withLengths = true
		case command.Is(args[0], "minmatchlen") && len(args) > 1:
			args = args[1:]
			o.minMatchBytes, err = command.Int(args[0])
		default:
			err = command.ErrSyntax
		}
	}
	if err == nil && o.lengthOnly && o.indexes {
		err = command.Error("ERR If you want both the length and indexes, please just use IDX.")
	}
	return err
}

func (o *lcsOptions) replyWithIndexes(c *command.Context, matches []run, total int) {
	matches = slices.DeleteFunc(matches, func(m run) bool { return int64(m.length) < o.minMatchBytes })
	c.Reply.Map(2)
	c.Reply.BulkString("matches")
	c.Reply.Array(len(matches))
	for _, m := range matches {
		if o.withLengths {
			c.Reply.Array(3)
		} else {
			c.Reply.Array(2)
		}
		for _, start := range []int{m.inA, m.inB} {
			c.Reply.Array(2)
			c.Reply.Int(start)
			c.Reply.Int(start + m.length - 1)
		}
		if o.withLengths {
			c.Reply.Int(m.length)
		}
	}
	c.Reply.BulkString("len")
	c.Reply.Int(total)
}

// run is a stretch of the subsequence that is unbroken in both strings.
type run struct{ inA, inB, length int }

// commonRuns returns a longest common subsequence, last run first. It keeps
// one row of lengths, and for each pair of bytes one bit that says which
// string to step back in; a tie steps back in b, as Redis does.
func commonRuns(a, b []byte) (runs []run, total int) {
	backInA := make([]uint64, len(a)*len(b)/64+1)
	row := make([]int32, len(b)+1)
	for i := range a {
		diagonal := int32(0)
		for j := range b {
			above := row[j+1]
			switch {
			case a[i] == b[j]:
				row[j+1] = diagonal + 1
			case above > row[j]:
				bit := i*len(b) + j
				backInA[bit/64] |= 1 << (bit % 64)
			default:
				row[j+1] = row[j]
			}
			diagonal = above
		}
	}

	for i, j := len(a)-1, len(b)-1; i >= 0 && j >= 0; {
		switch bit := i*len(b) + j; {
		case a[i] == b[j]:
			length := 0
			for ; i >= 0 && j >= 0 && a[i] == b[j]; i, j = i-1, j-1 {
				length++
			}
			runs = append(runs, run{i + 1, j + 1, length})
		case backInA[bit/64]>>(bit%64)&1 == 1:
			i--
		default:
			j--
		}
	}
	return runs, int(row[len(b)])
}
