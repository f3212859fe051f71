package test

import (
	"slices"
	"testing"

	"redoubt/test/harness"
)

func TestWaitAOFCountsNoReplicaThatLacksALog(t *testing.T) {
	t.Parallel()
	primary := harness.Start(t, slices.Concat(logOff, peerFlags)...)
	c := primary.Connect()
	c.Must("SET", "before any replica", "1")
	harness.Start(t, logOff...).Follow(primary)
	c.Expect(":1", "WAIT", "1", "0")
	c.Expect("[:0 :0]", "WAITAOF", "0", "1", "10")
}

func TestWaitAOFEndsWhenTheLogIsTurnedOff(t *testing.T) {
	t.Parallel()
	s := harness.Start(t, durable...)
	c := s.Connect()
	c.Must("SET", "k", "1")
	c.Send(harness.Encode("WAITAOF", "1", "1", "0"))
	s.AwaitInfo("blocked_clients", "1")
	s.Do("CONFIG", "SET", "appendonly", "no")
	c.ExpectNext("-ERR WAITAOF cannot be used when numlocal is set but appendonly is disabled.")
}
