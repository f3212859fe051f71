package rdb

var errZipmap = corruptf("a zipmap is malformed")

// walkZipmap decodes the small hash of Redis 2.4 and earlier: a saturating
// count, then fields and values, each value with some unused bytes behind it.
func walkZipmap(blob, _ []byte, to *builder) error {
	const saturated = 254
	c := cursor{data: blob}
	stated, count := c.unsigned(1), uint32(0)
	for ; c.atEntry(); count++ {
		field := c.bytes(wideningLength(&c))
		valueBytes, unusedBytes := wideningLength(&c), c.unsigned(1)
		value := c.bytes(valueBytes)
		c.bytes(unusedBytes)
		if c.broken {
			return errZipmap
		}
		for _, element := range [...][]byte{field, value} {
			if err := to.add(element); err != nil {
				return err
			}
		}
	}
	if !c.atEnd() || (stated != count && stated != saturated) {
		return errZipmap
	}
	return nil
}
