package zsetcmd

import (
	"math/rand/v2"

	"redoubt/internal/command"
	"redoubt/internal/types/zset"
)

func randomMembers(c *command.Context) error {
	if len(c.Args) == 2 {
		return randomMember(c)
	}
	count, withScores, err := command.SampleArgs(c.Args[2:], "withscores")
	if err != nil {
		return err
	}
	z, err := command.Read[zset.SortedSet](c, c.Args[1])
	if err != nil {
		return err
	}
	z = forDraws(z, max(count, -count))
	l := usualLayout(&c.Reply, withScores)
	write := func(rank int) {
		member, score := z.At(rank)
		l.element(&c.Reply, member, score)
	}
	switch {
	case z.Len() == 0 || count >= int64(z.Len()):
		l.list(&c.Reply, z, z.Whole(), zset.Descending)
	case count < 0:
		l.start(&c.Reply, int(-count))
		return c.Repeat(-count, func() { write(rand.IntN(z.Len())) })
	default:
		l.start(&c.Reply, int(count))
		drawRanks(int(count), z.Len(), write)
	}
	return nil
}

// forDraws returns z or, since each draw walks a packed set, a large copy if there will be many.
func forDraws(z *zset.SortedSet, draws int64) *zset.SortedSet {
	const manyDraws = 100
	if _, packed := z.Packed(); packed && draws > manyDraws {
		z = z.Clone().(*zset.SortedSet)
		z.Unpack()
	}
	return z
}

func randomMember(c *command.Context) error {
	z, err := command.Read[zset.SortedSet](c, c.Args[1])
	switch {
	case err != nil:
	case z.Len() == 0:
		c.Reply.Null()
	default:
		member, _ := z.At(rand.IntN(z.Len()))
		c.Reply.Bulk(member)
	}
	return err
}

// drawRanks visits count distinct ranks below size. It is Floyd's algorithm,
// which draws once for each however close count is to size.
func drawRanks(count, size int, visit func(rank int)) {
	drawn := make(map[int]bool, count)
	for highest := size - count; highest < size; highest++ {
		rank := rand.IntN(highest + 1)
		if drawn[rank] {
			rank = highest
		}
		drawn[rank] = true
		visit(rank)
	}
}
