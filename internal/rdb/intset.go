package rdb

var errIntset = corruptf("an intset is malformed")

// walkIntset decodes a set of integers: their width and count, then an array.
func walkIntset(blob, digits []byte, to *builder) error {
	c := cursor{data: blob}
	widthBytes, count := c.unsigned(4), c.unsigned(4)
	knownWidth := widthBytes == 2 || widthBytes == 4 || widthBytes == 8
	if c.broken || !knownWidth || uint64(widthBytes)*uint64(count) != uint64(c.remaining()) {
		return errIntset
	}
	for range count {
		if err := to.add(c.decimal(digits, widthBytes)); err != nil {
			return err
		}
	}
	return nil
}
