package sortcmd

import (
	"iter"
	"strings"

	"redoubt/internal/command"
)

type option uint8

const (
	unknown option = iota
	ascending
	descending
	alpha
	limit
	by
	get
	store
)

var options = [...]struct {
	keyword  string
	operands int
}{
	ascending: {"asc", 0}, descending: {"desc", 0}, alpha: {"alpha", 0},
	limit: {"limit", 2}, by: {"by", 1}, get: {"get", 1}, store: {"store", 1},
}

// optionsIn yields each option with the index of its first operand. The locks and
// the handler both go by it, so they cannot disagree on which keys are used.
func optionsIn(args [][]byte) iter.Seq2[option, int] {
	return func(yield func(option, int) bool) {
		for at := 2; at < len(args); {
			o := store
			for o != unknown && (!command.Is(args[at], options[o].keyword) || at+options[o].operands >= len(args)) {
				o--
			}
			if !yield(o, at+1) {
				return
			}
			at += 1 + options[o].operands
		}
	}
}

func findDestination(args [][]byte) (first, last int, valid bool) {
	first, last = 1, 0
	for o, at := range optionsIn(args) {
		if o == store {
			first, last = at, at
		}
	}
	return first, last, true
}

func hasKeyPattern(args [][]byte) bool {
	for o, at := range optionsIn(args) {
		if (o == by || o == get) && parsePattern(args[at]).namesKeys {
			return true
		}
	}
	return false
}

type request struct {
	by            pattern
	gets          []pattern
	keepsOrder    bool
	descending    bool
	alpha         bool
	offset, count int64
	stores        bool
	destination   []byte
}

func parseRequest(c *command.Context) (r request, err error) {
	r = request{by: theElement, count: -1}
	for o, at := range optionsIn(c.Args) {
		switch o {
		case ascending, descending:
			r.descending = o == descending
		case alpha:
			r.alpha = true
		case limit:
			r.offset, r.count, err = command.Ranks(c.Args[at], c.Args[at+1])
		case by:
			r.by = parsePattern(c.Args[at])
			r.keepsOrder = r.keepsOrder || !r.by.namesKeys
		case get:
			r.gets = append(r.gets, parsePattern(c.Args[at]))
		case store:
			r.stores, r.destination = true, c.Args[at]
		}
		if o == unknown || r.stores && c.Spec.Flags&command.ReadOnly != 0 {
			err = command.ErrSyntax
		} else if (o == by || o == get) && c.Keys.HasSlots() && !staysInSlot(c.Args[at], c.Args[1]) {
			err = command.Errorf("ERR %s option of SORT denied in Cluster mode.", strings.ToUpper(options[o].keyword))
		}
		if err != nil {
			return r, err
		}
	}
	if len(r.gets) == 0 {
		r.gets = []pattern{theElement}
	}
	return r, nil
}

// window returns the places [from, to) that LIMIT keeps of so many elements.
func (r *request) window(length int) (from, to int) {
	from = int(min(max(r.offset, 0), int64(length)))
	if r.count < 0 {
		return from, length
	}
	return from, from + int(min(r.count, int64(length-from)))
}
