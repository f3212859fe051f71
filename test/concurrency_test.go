package test

import (
	"slices"
	"strings"
	"sync"
	"testing"

	"redoubt/test/harness"
)

// Clients on several loops move elements and swap values between the same
// keys, in opposite orders. Each reply must show a state between two commands,
// and the log must hold the order in which they really ran.
func TestCommandsOnSeveralKeysAreAtomic(t *testing.T) {
	t.Parallel()
	server := harness.Start(t, slices.Concat(durable, harness.EventLoops(4))...)
	server.Connect().Pipeline([][]string{{"SADD", "here", "a", "b"}, {"RPUSH", "up", "1", "2", "3"}})
	var clients sync.WaitGroup
	for _, writes := range []string{
		"MSET x 1 y 1 z 1\nSMOVE here there a\nLMOVE up down LEFT RIGHT\nAPPEND order 1\n",
		"MSET z 2 y 2 x 2\nSMOVE there here a\nLMOVE down up LEFT LEFT\nAPPEND order 2\n",
		"DEL y z x\nSMOVE here there b\nCOPY order copy REPLACE\nAPPEND order 3\n",
		"MSETNX y 4 x 4 z 4\nSMOVE there here b\nRENAME order order\nINCR count\n",
	} {
		c := server.Connect()
		clients.Go(func() {
			const rounds = 1500
			if err := c.Write(strings.Repeat(writes+"MGET x y z\nSUNION there here\n", rounds)); err != nil {
				t.Error(err)
			}
			for range rounds {
				var replies [6]harness.Reply
				for i := range replies {
					var err error
					if replies[i], err = c.Read(); err != nil {
						t.Error(err)
						return
					}
				}
				if values := replies[4].Texts(); len(values)%3 != 0 || len(slices.Compact(values)) > 1 || len(replies[5].Items) != 2 {
					t.Errorf("saw half of a command: MGET gave %v and SUNION %v", replies[4], replies[5])
					return
				}
			}
		})
	}
	clients.Wait()
	server.Connect().Expect(":4500", "STRLEN", "order")
	before := server.Dataset()
	server.Crash().ExpectDataset(before, "after replaying the log")
}
