package keyspace

// causality ties what a View read and wrote to positions in the log, so that a
// reply waits for the writes that it may have seen and for no others.
type causality struct {
	needs    int64
	written  []writtenKey // since the last call of Logged
	reshaped bool
}

type writtenKey struct {
	stripe *stripe
	bucket uint
}

func (v *View) dependOn(at *location) {
	v.needs = max(v.needs, v.space.reshapedAt)
	if at.stripe.lastWrittenAt > v.needs { // spares a cache miss when there is no log
		v.needs = max(v.needs, at.stripe.writtenAt[writeBucket(at.hash)])
	}
}

func (v *View) dependOnAll() {
	v.needs = max(v.needs, v.space.reshapedAt)
	for i := range v.space.stripes {
		v.needs = max(v.needs, v.space.stripes[i].lastWrittenAt)
	}
}

// UseWhole is for what belongs to no key, such as functions. It needs all stripes.
func (v *View) UseWhole(changes bool) {
	v.needs, v.reshaped = max(v.needs, v.space.reshapedAt), v.reshaped || changes
}

func (v *View) noteWrite(at *location) {
	v.written = append(v.written, writtenKey{at.stripe, writeBucket(at.hash)})
}

// HasWritten reports whether the View has changed anything since Logged.
func (v *View) HasWritten() bool { return len(v.written) > 0 || v.reshaped }

// Logged records that the View's changes end at this position in the log, or
// zero if they were not logged. It comes before their stripes are unlocked.
func (v *View) Logged(position int64) {
	if position != 0 {
		v.needs = max(v.needs, position)
		for _, key := range v.written {
			key.stripe.writtenAt[key.bucket], key.stripe.lastWrittenAt = position, position
		}
		if v.reshaped {
			v.space.reshapedAt = position
		}
	}
	v.touched = 0
	const maxKeptKeys = 4096
	if v.written, v.reshaped = v.written[:0], false; cap(v.written) > maxKeptKeys {
		v.written = nil
	}
}

// TakeNeeds returns the log position that must be committed before anything
// that the View has seen since the last call may be told to a client.
func (v *View) TakeNeeds() (position int64) {
	position, v.needs = v.needs, 0
	return position
}
