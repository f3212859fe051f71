package zsetcmd

import (
	"redoubt/internal/resp"
	"redoubt/internal/types/zset"
)

// layout is how a reply lists elements.
type layout uint8

const (
	membersOnly layout = iota
	flatPairs          // member, score, member, score
	nestedPairs        // an array for each member and its score
	barePairs          // flatPairs in an array that the caller has started
)

// usualLayout is that of the commands that have WITHSCORES.
func usualLayout(w *resp.Writer, withScores bool) layout {
	switch {
	case !withScores:
		return membersOnly
	case w.RESP3:
		return nestedPairs
	}
	return flatPairs
}

func (l layout) start(w *resp.Writer, elements int) {
	if l == flatPairs {
		elements *= 2
	}
	if l != barePairs {
		w.Array(elements)
	}
}

func (l layout) element(w *resp.Writer, member []byte, score float64) {
	if l == nestedPairs {
		w.Array(2)
	}
	w.Bulk(member)
	if l != membersOnly {
		w.Float(score)
	}
}

func (l layout) list(w *resp.Writer, z *zset.SortedSet, span zset.Span, order zset.Order) {
	l.start(w, span.Len())
	for member, score := range z.Range(span, order) {
		l.element(w, member, score)
	}
}
