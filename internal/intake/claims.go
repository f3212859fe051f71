package intake

import (
	"encoding/binary"
	"fmt"

	"github.com/zeebo/xxh3"

	"redoubt/internal/hashslot"
)

// claims says which source each key comes from. It is nil where there is only one, or one cluster.
type claims struct {
	sources []*source
	owners  map[fingerprint]int32
}

// fingerprint stands for a database and a key. Among a billion keys, two share one with odds of 10^-11.
type fingerprint [12]byte

func newClaims(sources []*source) *claims {
	slots := 0
	for _, s := range sources {
		if s.link == nil || !s.link.isShard {
			slots += hashslot.Count
		} else {
			slots += s.link.slots.Len()
		}
	}
	if slots == hashslot.Count {
		return nil
	}
	return &claims{sources: sources, owners: map[fingerprint]int32{}}
}

func fingerprintOf(db int, key []byte) (f fingerprint) {
	hash := xxh3.Hash128Seed(key, uint64(db))
	binary.LittleEndian.PutUint64(f[:], hash.Lo)
	binary.LittleEndian.PutUint32(f[8:], uint32(hash.Hi))
	return f
}

func (c *claims) claim(s *source, db int, key []byte) error {
	if err := s.expectSlot(key); err != nil || c == nil {
		return err
	}
	f := fingerprintOf(db, key)
	if owner, isTaken := c.owners[f]; isTaken && int(owner) != s.index {
		return fmt.Errorf("the key %.100q of database %d is also in %s; delete it from one of them", key, db, c.sources[owner].name)
	}
	c.owners[f] = int32(s.index)
	return nil
}

// release is for a deletion. It reports false for another source's key, which a DEL may name among its own.
func (c *claims) release(s *source, db int, key []byte) (isOurs bool) {
	if c == nil {
		return s.expectSlot(key) == nil
	}
	f := fingerprintOf(db, key)
	if owner, isTaken := c.owners[f]; !isTaken || int(owner) != s.index {
		return false
	}
	delete(c.owners, f)
	return true
}
