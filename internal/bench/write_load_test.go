package bench

import (
	"io"
	"net"
	"regexp"
	"strings"
	"testing"
)

func TestAWriterAcceptsOnlyFullAcknowledgement(t *testing.T) {
	request := regexp.MustCompile(`^(\*3\r\n\$3\r\nSET\r\n\$16\r\nkey:0{9}\d{3}\r\n\$64\r\nv{64}\r\n){2}WAIT 2 0\r\n$`)
	for replies, wantErr := range map[string]string{
		"+OK\r\n+OK\r\n:2\r\n":       "",
		"+OK\r\n+OK\r\n:1\r\n":       `":1" in place of ":2"`,
		"+OK\r\n-READONLY\r\n:2\r\n": "READONLY",
		"+OK\r\n":                    "EOF",
	} {
		client, server := net.Pipe()
		w := writeLoad{depth: 2, keys: 1000, waitFor: 2}.newWriter(client, 1)
		sent := make([]byte, len(w.request))
		go func() {
			_, _ = io.ReadFull(server, sent)
			_, _ = io.WriteString(server, replies)
			_ = server.Close()
		}()
		if err := w.exchange(); (err == nil) != (wantErr == "") || err != nil && !strings.Contains(err.Error(), wantErr) {
			t.Errorf("%q gave %v, want %q", replies, err, wantErr)
		}
		if !request.Match(sent) || strings.Contains(string(sent), numbered("key", 0)) {
			t.Errorf("it sent %q", sent)
		}
	}
}
