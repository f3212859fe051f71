package test

import (
	"strings"
	"testing"
	"time"

	"redoubt/test/harness"
)

// Dataset leaves out times, since it also compares us with Redis.
func TestAStreamKeepsItsTimesAcrossCrashes(t *testing.T) {
	t.Parallel()
	harness.RedoubtOnly(t)
	server := harness.Start(t, durable...)
	c := server.Connect()
	for _, line := range []string{
		"XGROUP CREATE s g 0 MKSTREAM", "XADD s 1 f 1", "XADD s 2 f 2", "XADD s * f 3", "XGROUP CREATECONSUMER s g idle",
		"XREADGROUP GROUP g ann COUNT 2 STREAMS s >", "XREADGROUP GROUP g ann STREAMS s 0", "XCLAIM s g bob 0 2 IDLE 5000",
		"XREADGROUP GROUP g cat NOACK STREAMS s >", "XREADGROUP GROUP g bob STREAMS s >", "XREADGROUP GROUP g dan BLOCK 1 STREAMS s >",
		"XGROUP CREATE empty g $ MKSTREAM",
	} {
		time.Sleep(2 * time.Millisecond) // so that the times differ
		c.Must(strings.Fields(line)...)
	}
	describe := func() string {
		return c.Must("XINFO", "STREAM", "s", "FULL").String() + c.Must("XINFO", "STREAM", "empty", "FULL").String()
	}
	want := describe()
	for _, source := range []string{"the log", "a snapshot"} {
		server = server.Crash()
		c = server.Connect()
		if got := describe(); got != want {
			t.Errorf("after loading %s%s", source, harness.Difference(got, want))
		}
		c.Must("BGREWRITEAOF")
		c.AwaitPersistence()
	}
}
