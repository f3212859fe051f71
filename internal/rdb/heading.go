package rdb

import (
	"io"
	"time"

	"redoubt/internal/numeric"
)

// Heading is what the start of a file says of it.
type Heading struct {
	Created time.Time // rounded down to a second; zero if not stated, as before Redis 3.2
	IsEmpty bool      // it has no key and no library
}

// ReadHeading reads no further than the first key. It leaves damage for a Reader to report.
func ReadHeading(file io.Reader) (heading Heading) {
	r := NewReader(file, nil)
	r.OnAux = func(name, value []byte) {
		if seconds, ok := numeric.ParseInt(value); ok && string(name) == "ctime" {
			heading.Created = time.Unix(seconds, 0)
		}
	}
	r.readHeader()
	heading.IsEmpty = r.readOpcodes() == opEnd && r.in.err == nil
	return heading
}
