package engine

import (
	"bytes"
	"errors"
	"net"
	"strings"
	"testing"

	"redoubt/test/harness"
)

// FuzzUpstream checks that, however a stream is damaged and cut, the log is just what was applied, and loads again.
func FuzzUpstream(f *testing.F) {
	for _, seed := range []string{
		"SELECT 2, SET k v, PING, MULTI, SELECT 3, RPUSH l a b, PUBLISH c m, EXEC, REPLCONF GETACK *, DEL l",
		"MULTI, SET a 1, LPUSH a x, EXEC", "XADD s 1-1 f v, XGROUP CREATE s g 0, HSET h f v, HPEXPIREAT h 5 FIELDS 1 f, EXEC, MULTI",
	} {
		var stream []byte
		for request := range strings.SplitSeq(seed, ", ") {
			stream = append(stream, harness.Encode(strings.Fields(request)...)...)
		}
		f.Add(stream, uint8(7))
	}
	f.Fuzz(func(t *testing.T, stream []byte, step uint8) {
		r := start(t, setup{})
		r.ChangeStanding(func(s *Standing) { s.Role, s.Verbatim = Replica, true })
		feed := r.Store.FollowFromNow(t.Context())
		defer feed.Close()
		conn, _ := net.Pipe()
		var progress Progress
		upstream := r.OpenUpstream(conn, &progress)
		defer upstream.Close()

		applied := 0
		for end := 0; end < len(stream); {
			end = min(end+1+int(step), len(stream))
			consumed, err := upstream.Apply(t.Context(), stream[applied:end])
			if applied += consumed; err != nil {
				if !errors.Is(err, ErrDiverged) || strings.Contains(err.Error(), "hit a bug") {
					t.Fatal(err)
				}
				break
			}
		}
		var logged []byte
		for len(logged) < int(r.Store.Appended()) {
			piece, err := feed.Next()
			harness.Check(t, err)
			logged = append(logged, piece.Bytes...)
		}
		if !bytes.Equal(logged, stream[:applied]) || progress.Offset.Load() != int64(applied) {
			t.Fatalf("applied %q, logged %q, and is at offset %d", stream[:applied], logged, progress.Offset.Load())
		}
		r.afterPowerCut(0)
	})
}
