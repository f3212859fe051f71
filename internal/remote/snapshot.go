package remote

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"strconv"
	"strings"
)

// MarkBytes is the length of the random text that ends a snapshot of unknown size.
const MarkBytes = 40

var errCutShort = errors.New("the connection ended before the snapshot did")

// Snapshot waits for the RDB that follows SYNC or a full PSYNC. The reader returns
// io.EOF only once all of it has come. The size is -1 if the server does not know it.
func (c *Conn) Snapshot() (snapshot io.Reader, sizeBytes int64, err error) {
	kind, text, err := c.line()
	if err != nil {
		return nil, 0, err
	}
	if mark, isMarked := strings.CutPrefix(text, "EOF:"); kind == '$' && isMarked && len(mark) == MarkBytes {
		return &markedReader{in: c.In, mark: []byte(mark)}, -1, nil
	}
	if sizeBytes, err = strconv.ParseInt(text, 10, 64); kind != '$' || err != nil || sizeBytes < 0 {
		return nil, 0, unexpected(kind, text)
	}
	return &sizedReader{io.LimitedReader{R: c.In, N: sizeBytes}}, sizeBytes, nil
}

type sizedReader struct{ rest io.LimitedReader }

func (r *sizedReader) Read(buffer []byte) (int, error) {
	n, err := r.rest.Read(buffer)
	if errors.Is(err, io.EOF) && r.rest.N > 0 {
		err = errCutShort
	}
	return n, err
}

type markedReader struct {
	in    *bufio.Reader
	mark  []byte
	ended bool
}

func (r *markedReader) Read(buffer []byte) (int, error) {
	if r.ended {
		return 0, io.EOF
	}
	if _, err := r.in.Peek(MarkBytes); errors.Is(err, io.EOF) {
		return 0, errCutShort
	} else if err != nil {
		return 0, err
	}
	window, _ := r.in.Peek(min(r.in.Buffered(), len(buffer)+MarkBytes))
	switch at := bytes.Index(window, r.mark); {
	case at == 0:
		r.ended = true
		_, _ = r.in.Discard(MarkBytes) // they are buffered
		return 0, io.EOF
	case at > 0:
		window = window[:at]
	default:
		window = window[:len(window)-MarkBytes+1] // the rest may be the start of the mark
	}
	return r.in.Discard(copy(buffer, window))
}
