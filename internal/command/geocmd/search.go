package geocmd

import (
	"cmp"
	"slices"

	"redoubt/internal/command"
	"redoubt/internal/event"
	"redoubt/internal/numeric"
	"redoubt/internal/resp"
	"redoubt/internal/types/geo"
	"redoubt/internal/types/zset"
)

type match struct {
	member        []byte
	score, meters float64
	ordinal       int64 // in the order of finding, which settles ties
}

func search(spelling spelling) func(*command.Context) error {
	return func(c *command.Context) error {
		q := query{spelling: spelling}
		if err := q.parse(c); err != nil {
			return err
		}
		if matches := q.find(); q.stores {
			q.store(c, matches)
		} else {
			q.write(&c.Reply, matches)
		}
		return nil
	}
}

func (q *query) find() (matches []match) {
	var found int64
	for _, r := range q.area.Cover(new([9]geo.ScoreRange)) {
		span := q.places.ByScore(zset.ScoreBound{Score: r.Low}, zset.ScoreBound{Score: r.High, Exclusive: true})
		for member, score := range q.places.Range(span, zset.Ascending) {
			meters, inside := q.area.Locate(geo.PointOf(score))
			if !inside {
				continue
			}
			matches = append(matches, match{member, score, meters, found})
			if found++; q.takesAny && found == q.count {
				return q.best(matches)
			}
			if q.count > 0 && int64(len(matches))/2 > q.count { // so that memory grows with the count alone
				matches = q.best(matches)
			}
		}
	}
	return q.best(matches)
}

// best orders matches, and drops those beyond the count.
func (q *query) best(matches []match) []match {
	if q.order != asFound {
		slices.SortFunc(matches, func(a, b match) int {
			return cmp.Or(int(q.order)*cmp.Compare(a.meters, b.meters), cmp.Compare(a.ordinal, b.ordinal))
		})
	}
	if q.count > 0 {
		return matches[:min(q.count, int64(len(matches)))]
	}
	return matches
}

func (q *query) write(w *resp.Writer, matches []match) {
	details := q.details()
	w.Array(len(matches))
	for _, m := range matches {
		if details > 0 {
			w.Array(1 + details)
		}
		w.Bulk(m.member)
		if q.withDistance {
			writeDistance(w, m.meters/q.unitMeters)
		}
		if q.withScore {
			w.Int64(int64(m.score))
		}
		if q.withPoint {
			writePoint(w, geo.PointOf(m.score))
		}
	}
}

func (q *query) store(c *command.Context, matches []match) {
	if old := c.Keys.Get(q.destination); old.Exists() {
		c.Log("DEL", q.destination)
	}
	result := command.Replace[zset.SortedSet](c, q.destination)
	result.Expect(len(matches), c.Limits)
	for i := range matches {
		m := &matches[i]
		if q.storesDistance {
			m.score = m.meters / q.unitMeters
		}
		result.Set(m.member, m.score, c.Limits)
	}
	if c.Reply.Int(len(matches)); len(matches) == 0 {
		return
	}
	if c.Logging {
		logAdditions(c, q.destination, matches)
	}
	c.Changed(len(matches) - 1) // Replace counts one
	if q.spelling == byKeywords {
		c.Notify(event.SortedSet, "geosearchstore", q.destination)
	} else {
		c.Notify(event.SortedSet, "georadiusstore", q.destination)
	}
}

func logAdditions(c *command.Context, key []byte, matches []match) {
	const membersPerCommand = 512
	var args [][]byte
	for some := range slices.Chunk(matches, membersPerCommand) {
		args, c.Scratch = append(args[:0], key), c.Scratch[:0]
		for _, m := range some {
			start := len(c.Scratch)
			c.Scratch = numeric.AppendFloat(c.Scratch, m.score)
			args = append(args, c.Scratch[start:], m.member)
		}
		c.Log("ZADD", args...)
	}
}
