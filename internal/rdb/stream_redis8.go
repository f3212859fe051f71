package rdb

import (
	"fmt"

	"redoubt/internal/types/stream"
)

// Redis 8 writes every stream in its newest type, whether or not it uses what
// that adds. We have no place for the additions, so they must be empty.

// expectNoReleasedEntries reads the end of a group of type 27: a count, and the
// IDs of the pending entries that XNACK has left without a consumer.
func (r *Reader) expectNoReleasedEntries(g *stream.Group) {
	if r.in.length() > 0 {
		r.in.fail(unsupported(fmt.Sprintf("pending entries released by XNACK (claim or acknowledge them in group %s)", quote(g.Name))))
	}
}

// expectNoProducers reads the end of a stream of type 26 or later: how long and
// how many idempotent IDs are kept, each producer with its IDs, and two statistics.
func (r *Reader) expectNoProducers() {
	const defaultSeconds, defaultIDs = 100, 100
	in := &r.in
	if seconds, ids := in.length(), in.length(); seconds != defaultSeconds || ids != defaultIDs {
		in.fail(unsupported("settings for idempotent producers (XCFGSET)"))
	}
	for n := in.length(); n > 0 && in.err == nil; n-- {
		if r.element = in.string(r.element); in.length() > 0 {
			in.fail(unsupported("the IDs of idempotent producers (XADD IDMP)"))
		}
	}
	r.skipLengths(2)
}
