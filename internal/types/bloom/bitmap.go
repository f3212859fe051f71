package bloom

import "slices"

const (
	chunkBytes       = 8 << 10
	chunkHeaderBytes = 32
)

// bitmap is a run of bytes in chunks. A chunk takes memory at its first write,
// so reserving a gigabyte, or scaling to one, stalls nobody.
type bitmap struct {
	chunks    []chunk
	size      int64
	heldBytes int64
}

type chunk struct {
	bytes  []byte // zeros are implied beyond its end
	shared bool   // with a clone, so it is copied before a write
}

func (b *bitmap) grow(bytes int64) {
	b.size += bytes
	missing := int((b.size+chunkBytes-1)/chunkBytes) - len(b.chunks)
	b.chunks = append(b.chunks, make([]chunk, missing)...)
}

func (b *bitmap) isSet(bit uint64) bool {
	bytes, at := b.chunks[bit/8/chunkBytes].bytes, int(bit/8%chunkBytes)
	return at < len(bytes) && bytes[at]&(1<<(bit%8)) != 0
}

func (b *bitmap) set(bit uint64) { b.writable(int64(bit / 8))[0] |= 1 << (bit % 8) }

// writable returns the bytes from offset to the end of their chunk.
func (b *bitmap) writable(offset int64) []byte {
	c, at := &b.chunks[offset/chunkBytes], offset%chunkBytes
	if length := min(chunkBytes, b.size-(offset-at)); c.shared || int64(len(c.bytes)) < length {
		own := make([]byte, length)
		b.heldBytes += length - int64(copy(own, c.bytes))
		*c = chunk{bytes: own}
	}
	return c.bytes[at:]
}

func (b *bitmap) clone() bitmap {
	for i := range b.chunks {
		b.chunks[i].shared = true
	}
	return bitmap{slices.Clone(b.chunks), b.size, b.heldBytes}
}
