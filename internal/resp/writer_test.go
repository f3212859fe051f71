package resp

import (
	"strings"
	"testing"
)

func TestRepliesInBothProtocols(t *testing.T) {
	for _, c := range []struct {
		write        func(w *Writer)
		resp2, resp3 string // with a bar for each line end
	}{
		{func(w *Writer) { w.OK(); w.Status("PONG") }, "+OK|+PONG|", "+OK|+PONG|"},
		{func(w *Writer) { w.Error("ERR a\r\n+OK") }, "-ERR a  +OK|", "-ERR a  +OK|"},
		{func(w *Writer) { w.Int(-1); w.Int(10); w.Int64(100); w.Flag(true) }, ":-1|:10|:100|:1|", ":-1|:10|:100|:1|"},
		{func(w *Writer) { w.Bulk(nil); w.BulkInt(-7); w.BulkStrings("a") }, "$0||$2|-7|$1|a|", "$0||$2|-7|$1|a|"},
		{func(w *Writer) { w.Float(1.5) }, "$3|1.5|", ",1.5|"},
		{func(w *Writer) { w.Verbatim([]byte("hi")) }, "$2|hi|", "=6|txt:hi|"},
		{func(w *Writer) { w.Null(); w.NullArray() }, "$-1|*-1|", "_|_|"},
		{func(w *Writer) { w.Array(2); w.Set(2); w.Map(2) }, "*2|*2|*4|", "*2|~2|%2|"},
		{func(w *Writer) {
			w.OK()
			start := w.Mark()
			w.Null()
			w.Rewind(start)
			w.Int(7)
			w.Insert(start, func() { w.Set(1) })
		}, "+OK|*1|:7|", "+OK|~1|:7|"},
	} {
		for resp3, want := range map[bool]string{false: c.resp2, true: c.resp3} {
			w := Writer{RESP3: resp3}
			if c.write(&w); string(w.Bytes) != strings.ReplaceAll(want, "|", crlf) {
				t.Errorf("RESP3 %v: got %q, want %q", resp3, w.Bytes, want)
			}
		}
	}
}
