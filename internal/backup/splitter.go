package backup

import (
	"bytes"
	"errors"
	"math"

	"redoubt/internal/resp"
)

// ErrNotACommand means that a log holds something other than whole commands.
var ErrNotACommand = errors.New("something that is not a whole command")

// Splitter finds the places at which a stream of commands may be cut: after a
// command that is in no transaction, and after EXEC. The zero value is ready.
type Splitter struct {
	parser        resp.Parser
	args          [][]byte
	parsedBytes   int
	inTransaction bool
}

// Whole returns the length of input up to the last such place. The next call
// gets the rest with more after it, and does not read the rest again.
func (s *Splitter) Whole(input []byte) (wholeBytes int, err error) {
	s.parser.MaxArgBytes = math.MaxInt64
	for s.parsedBytes < len(input) {
		if input[s.parsedBytes] != '*' {
			return 0, ErrNotACommand
		}
		var size int
		if s.args, size, err = s.parser.Next(input[s.parsedBytes:], s.args[:0]); err != nil || size > 0 && len(s.args) == 0 {
			return 0, ErrNotACommand
		} else if size == 0 {
			break
		}
		if bytes.EqualFold(s.args[0], []byte("multi")) {
			s.inTransaction = true
		} else if bytes.EqualFold(s.args[0], []byte("exec")) {
			s.inTransaction = false
		}
		if s.parsedBytes += size; !s.inTransaction {
			wholeBytes = s.parsedBytes
		}
	}
	s.parsedBytes -= wholeBytes
	return wholeBytes, nil
}
