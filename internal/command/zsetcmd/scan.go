package zsetcmd

import (
	"math"
	"strconv"

	"redoubt/internal/command"
	"redoubt/internal/numeric"
	"redoubt/internal/types/zset"
)

func scan(c *command.Context) error {
	cursor, err := command.Cursor(c.Args[2])
	if err != nil {
		return err
	}
	z, err := command.Read[zset.SortedSet](c, c.Args[1])
	if err != nil {
		return err
	}
	if z.Len() == 0 {
		c.EmptyScan()
		return nil
	}
	step, err := c.StartScan(c.Args[3:], false)
	if err != nil {
		return err
	}
	appendScore := appendSeventeenDigits
	if _, packed := z.Packed(); packed {
		appendScore = numeric.AppendFloat
	}
	written := 0
	next := z.Scan(cursor, step.Count, func(member []byte, score float64) {
		if step.Wants(member) {
			c.Scratch = appendScore(c.Scratch[:0], score)
			c.Reply.Bulk(member)
			c.Reply.Bulk(c.Scratch)
			written += 2
		}
	})
	step.Finish(next, written)
	return nil
}

// appendSeventeenDigits prints a score as Redis 7.2 does in the scan of a large set, and nowhere else.
func appendSeventeenDigits(dst []byte, score float64) []byte {
	if math.IsInf(score, 0) {
		return numeric.AppendFloat(dst, score)
	}
	return strconv.AppendFloat(dst, score, 'g', 17, 64)
}
