package remote

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/iotest"
)

func connOf(input io.Reader) *Conn { return &Conn{In: bufio.NewReaderSize(input, 128)} }

func TestASnapshotEndsExactlyWhereItSays(t *testing.T) {
	mark := strings.Repeat("m", MarkBytes-1) + "!"
	content := strings.Repeat("data"+mark[:MarkBytes-1], 20) + "end"
	for _, framed := range []string{fmt.Sprintf("\n\n$%d\r\n%s", len(content), content), "\n$EOF:" + mark + "\r\n" + content + mark} {
		for _, cut := range []func(io.Reader) io.Reader{iotest.OneByteReader, iotest.HalfReader, iotest.DataErrReader} {
			c := connOf(cut(strings.NewReader(framed + "+next\r\n")))
			snapshot, _, err := c.Snapshot()
			if err == nil {
				err = iotest.TestReader(snapshot, []byte(content))
			}
			if next, _ := c.Reply(); err != nil || next != "next" {
				t.Errorf("%.10q: %v, and then %q", framed, err, next)
			}
		}
		snapshot, _, _ := connOf(strings.NewReader(framed[:len(framed)-1])).Snapshot()
		if _, err := io.ReadAll(snapshot); !errors.Is(err, errCutShort) {
			t.Errorf("%.10q without its last byte: %v", framed, err)
		}
	}
}

func FuzzReplies(f *testing.F) {
	for _, seed := range []string{"+OK\r\n$3\r\nabc", "-ERR no\r\n$EOF:" + strings.Repeat("a", 90), "$99999999999\r\n", "$2\r\nab\r\n$-1\r\n"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, input []byte) {
		c := connOf(bytes.NewReader(input))
		reply, err := c.Reply()
		if err == nil && !bytes.Contains(input, []byte(reply)) {
			t.Errorf("the reply %q was never sent", reply)
		}
		if snapshot, sizeBytes, err := c.Snapshot(); err == nil {
			content, err := io.ReadAll(snapshot)
			if !bytes.Contains(input, content) || err == nil && sizeBytes >= 0 && int64(len(content)) != sizeBytes {
				t.Errorf("a snapshot of %d bytes gave %q", sizeBytes, content)
			}
		}
	})
}
