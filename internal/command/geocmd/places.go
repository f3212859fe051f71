package geocmd

import (
	"slices"

	"redoubt/internal/command"
	"redoubt/internal/event"
	"redoubt/internal/types/geo"
	"redoubt/internal/types/zset"
)

type addOptions struct{ ifAbsent, ifPresent, countMoves bool }

func parseAdd(args [][]byte) (o addOptions, triples [][]byte, err error) {
	for ; len(args) > 0; args = args[1:] {
		switch {
		case command.Is(args[0], "nx"):
			o.ifAbsent = true
		case command.Is(args[0], "xx"):
			o.ifPresent = true
		case command.Is(args[0], "ch"):
			o.countMoves = true
		case len(args)%3 != 0 || o.ifAbsent && o.ifPresent:
			return o, nil, command.ErrSyntax
		default:
			return o, args, nil
		}
	}
	return o, nil, command.ErrSyntax
}

func add(c *command.Context) error {
	o, triples, err := parseAdd(c.Args[2:])
	if err != nil {
		return err
	}
	scores := make([]float64, 0, 16)
	for triple := range slices.Chunk(triples, 3) {
		p, err := parsePoint(triple)
		if err != nil {
			return err
		}
		scores = append(scores, p.Score())
	}
	places, err := command.Edit[zset.SortedSet](c, c.Args[1])
	if err != nil {
		return err
	}
	before, changes := places.Len(), 0
	places.Expect(len(scores), c.Limits)
	for i, score := range scores {
		if places.Update(triples[3*i+2], c.Limits, func(old float64, found bool) (float64, bool) {
			return score, found && !o.ifAbsent && score != old || !found && !o.ifPresent
		}) {
			changes++
		}
	}
	if c.Changed(changes); changes > 0 {
		c.Notify(event.SortedSet, "zadd", c.Args[1])
	}
	if o.countMoves {
		c.Reply.Int(changes)
	} else {
		c.Reply.Int(places.Len() - before)
	}
	return nil
}

// describeEach replies with an array that has an element for each member named.
func describeEach(c *command.Context, present func(geo.Point), absent func()) error {
	places, err := command.Read[zset.SortedSet](c, c.Args[1])
	if err != nil {
		return err
	}
	c.Reply.Array(len(c.Args[2:]))
	for _, member := range c.Args[2:] {
		if score, found := places.Score(member); found {
			present(geo.PointOf(score))
		} else {
			absent()
		}
	}
	return nil
}

func positions(c *command.Context) error {
	return describeEach(c, func(p geo.Point) { writePoint(&c.Reply, p) }, c.Reply.NullArray)
}

func geohashes(c *command.Context) error {
	return describeEach(c, func(p geo.Point) {
		name := p.Geohash()
		c.Reply.Bulk(name[:])
	}, c.Reply.Null)
}

func distance(c *command.Context) (err error) {
	unitMeters := 1.0
	if len(c.Args) > 5 {
		return command.ErrSyntax
	}
	if len(c.Args) == 5 {
		if unitMeters, err = parseUnit(c.Args[4]); err != nil {
			return err
		}
	}
	places, err := command.Read[zset.SortedSet](c, c.Args[1])
	if err != nil {
		return err
	}
	from, hasFrom := places.Score(c.Args[2])
	to, hasTo := places.Score(c.Args[3])
	if hasFrom && hasTo {
		writeDistance(&c.Reply, geo.Distance(geo.PointOf(from), geo.PointOf(to))/unitMeters)
	} else {
		c.Reply.Null()
	}
	return nil
}
