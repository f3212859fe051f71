package hll

import (
	"encoding/binary"
	"hash/maphash"
	"sync"
)

// Memo remembers the estimates of sketches that were counted lately, in place of
// the count that Redis writes into them. It knows a sketch by a 64-bit hash of its
// bytes under a secret seed, so nothing ever has to be invalidated.
//
// The zero value is ready, and safe for concurrent use.
type Memo struct {
	slots [4096]struct {
		sync.Mutex
		filled      bool
		fingerprint uint64
		estimate    int64
	}
}

var fingerprintSeed = maphash.MakeSeed()

// Count returns the count in a sketch's header unless that is stale, and otherwise its estimate.
func (m *Memo) Count(s *Sketch) (int64, error) {
	if count := binary.LittleEndian.Uint64(s.bytes[countAt:]); count&staleCount == 0 {
		return int64(count), nil
	}
	fingerprint := maphash.Bytes(fingerprintSeed, s.bytes)
	slot := &m.slots[fingerprint%uint64(len(m.slots))]
	slot.Lock()
	defer slot.Unlock()
	if !slot.filled || slot.fingerprint != fingerprint {
		var r Registers
		if err := r.Merge(s); err != nil {
			return 0, err
		}
		slot.filled, slot.fingerprint, slot.estimate = true, fingerprint, r.Estimate()
	}
	return slot.estimate, nil
}
