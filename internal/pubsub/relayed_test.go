package pubsub

import (
	"bufio"
	"bytes"
	"strings"
	"testing"
)

func TestRelayedMessagesAreReadWholeOrNotAtAll(t *testing.T) {
	for _, text := range []string{"", "\r\n$1\r\n", strings.Repeat("longer than the buffer", 10)} {
		wire := Relayed([]byte(text), []byte(text+"!"))
		for cut := range len(wire) + 1 {
			in := bufio.NewReaderSize(bytes.NewReader(wire[:cut]), 16)
			channel, payload, err := ReadRelayed(in)
			if cut < len(wire) && err == nil || cut == len(wire) && (err != nil || string(channel) != text || string(payload) != text+"!") {
				t.Fatalf("%q reads as %q, %q, %v", wire[:cut], channel, payload, err)
			}
		}
	}
}

func TestDamagedRelayedMessagesAreRefused(t *testing.T) {
	for _, wire := range []string{"\n", "$-1\r\n", "$x\r\n", "$1\r\na\r\n:1\r\nb\r\n", "$9223372036854775807\r\nshort"} {
		if _, _, err := ReadRelayed(bufio.NewReader(strings.NewReader(wire))); err == nil {
			t.Errorf("%q was read", wire)
		}
	}
}
