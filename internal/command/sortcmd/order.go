package sortcmd

import (
	"bytes"
	"cmp"
	"math"
	"slices"

	"redoubt/internal/command"
	"redoubt/internal/numeric"
)

// item is an element with its weight. Items are ordered by number, then by text,
// and then by their places in the source.
type item struct {
	element []byte
	number  float64
	text    []byte
	place   int
}

// arrange returns the elements that the request selects, in its order.
func (r *request) arrange(c *command.Context, source sequence) ([]item, error) {
	if r.keepsOrder && source.isSet && (r.stores || c.InScript) { // what may be stored must not be left to chance
		r.keepsOrder, r.alpha, r.by = false, true, theElement
	}
	from, to := r.window(source.length)
	if r.keepsOrder {
		return take(source, from, to, r.descending), nil
	}

	// Twice the window is room enough: when it fills, the worse half can go.
	items, place := make([]item, 0, min(source.length, 2*to+16)), 0
	for element := range source.walk(0, false) {
		if len(items) == cap(items) {
			slices.SortFunc(items, r.compare)
			items = items[:to]
		}
		next := item{element: element, place: place}
		if !r.weigh(c, &next) {
			return nil, command.Error("ERR One or more scores can't be converted into double")
		}
		items, place = append(items, next), place+1
	}
	slices.SortFunc(items, r.compare)
	return items[from:to], nil
}

func take(source sequence, from, to int, backwards bool) []item {
	items := make([]item, 0, to-from)
	for element := range source.walk(from, backwards) {
		if len(items) == to-from {
			break
		}
		items = append(items, item{element: element})
	}
	return items
}

func (r *request) weigh(c *command.Context, it *item) (ok bool) {
	weight, found := r.by.follow(c, it.element)
	switch {
	case !r.alpha:
		it.text, ok = it.element, true
		if found {
			it.number, ok = parseWeight(weight)
		}
		return ok
	case !found:
		it.number = -1 // before any text, even the empty one
	case r.stores:
		it.text = weight
	default:
		it.text = asCString(weight)
	}
	return true
}

func (r *request) compare(a, b item) int {
	order := cmp.Compare(a.number, b.number)
	if order == 0 {
		order = bytes.Compare(a.text, b.text)
	}
	if r.descending {
		order = -order
	}
	return cmp.Or(order, a.place-b.place)
}

// parseWeight accepts what C's strtod reads whole and without underflow.
func parseWeight(text []byte) (weight float64, ok bool) {
	const smallestNormal = 0x1p-1022
	if text = asCString(text); len(text) == 0 {
		return 0, true
	}
	weight, ok = numeric.ParseFloat(bytes.TrimLeft(text, " \t\n\v\f\r"))
	return weight, ok && (weight == 0 || math.Abs(weight) >= smallestNormal)
}

// asCString ends text at its first NUL, as Redis does wherever it hands a weight to the C library.
func asCString(text []byte) []byte {
	text, _, _ = bytes.Cut(text, []byte{0})
	return text
}
