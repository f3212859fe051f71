package test

import (
	"math"
	"slices"
	"strconv"
)

func init() {
	comparisons["DUMP"], comparisons["RESTORE"] = (*pair).compareDump, (*pair).compareRestore
	comparisons["RESTORE-ASKING"] = (*pair).compareRestore
}

// compareDump leaves the bytes, which are each server's own, to the tests that restore them.
func (p *pair) compareDump(args []string) {
	ours, redis := p.both(args...)
	p.equal(shape(ours), shape(redis))
}

// compareRestore gives both servers the payload of the key that the third
// argument names. Its maker alternates with the protocol.
func (p *pair) compareRestore(args []string) {
	if len(args) > 3 {
		if args[2] == strconv.Itoa(math.MaxInt64) && keywordAt(args, "ABSTTL") == 0 {
			return // Redis lets the sum overflow, and deletes the key.
		}
		maker := p.ours
		if p.protocol == 2 {
			maker = p.redis
		}
		args = slices.Clone(args)
		args[3] = maker.Must("DUMP", args[3]).Text
		p.drawn = args
	}
	if keywordAt(args, "ABSTTL") > 0 {
		p.equal(p.both(args...))
	} else {
		p.compareRelativeExpiry(args)
	}
}
