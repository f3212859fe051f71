package keyspace

// A key that comes from another server may bring its record of uses. As in
// Redis, only the measure that the policy goes by is taken.

// SetIdle backdates the last use of a key, as far as a clock reaches.
func (v *View) SetIdle(key []byte, seconds int64) {
	const maxSeconds = (1<<tickBits - 1<<tickBits/64) * tickMs / 1000 // short of what unwrap takes for the future
	if v.space.policy.Load().Order != LeastFrequent {
		// Counting from the start of this tick keeps it from showing as a second less.
		v.setClock(key, tickClock(v.NowMs/tickMs*tickMs-min(seconds, maxSeconds)*1000))
	}
}

// SetFrequency sets how often a key counts as used.
func (v *View) SetFrequency(key []byte, count uint8) {
	if v.space.policy.Load().Order == LeastFrequent {
		v.setClock(key, countClock(v.NowMs, int(count)))
	}
}

// setClock expires nothing, since the command that made the key has yet to be logged.
func (v *View) setClock(key []byte, c clock) {
	var at location
	expiry := v.Expiry
	if v.Expiry = KeepExpired; v.locate(&at, key) {
		at.entry.setClock(c)
	}
	v.Expiry = expiry
}
