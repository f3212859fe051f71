package test

import (
	"net"
	"strconv"
	"strings"
	"testing"
	"time"

	"redoubt/test/harness"
)

// A transaction's writes are logged at its end, and so after a change of role within it.
func TestWritesInTheTransactionThatDemotesAreNotTakenForThePrimarys(t *testing.T) {
	t.Parallel()
	harness.RedoubtOnly(t)
	a, b := startEmptyPair(t)
	a.Do("SET", "shared", "1")
	b.CatchUpWith(a)
	b.Do("REPLICAOF", "NO", "ONE")
	a.Connect().Pipeline([][]string{{"MULTI"}, {"SET", "stray", "1"}, {"REPLICAOF", "127.0.0.1", strconv.Itoa(b.Port)}, {"EXEC"}})
	a.ExpectCopyOf(b, "after the demotion")
}

func TestABlockedPopDoesNotOutlastAReplicasWritability(t *testing.T) {
	t.Parallel()
	harness.RedoubtOnly(t)
	_, replica := startEmptyPair(t, "--replica-read-only", "no")
	popper := replica.Connect()
	popper.Send(harness.Encode("BLPOP", "jobs", "0"))
	replica.AwaitInfo("blocked_clients", "1")
	replica.Do("CONFIG", "SET", "replica-read-only", "yes")
	other := harness.Start(t)
	replica.Follow(other)
	other.Do("RPUSH", "jobs", "a")
	if reply := popper.Receive(); !strings.HasPrefix(reply.Text, "UNBLOCKED") {
		t.Errorf("the pop on a read-only replica gave %v", reply)
	}
	replica.ExpectCopyOf(other, "after the push")
}

func TestAReplicaMadeReadOnlyWhileItLoadsCopiesTheStream(t *testing.T) {
	t.Parallel()
	harness.RedoubtOnly(t)
	primary, replica := startEmptyPair(t)
	primary.Do("SETRANGE", "wide", "8000000", "x")
	for start := time.Now(); time.Since(start) < 300*time.Millisecond; { // so that the load takes about as long
		primary.Do("BITOP", "NOT", "wide", "wide")
	}
	replica.CatchUpWith(primary)
	replica.Kill()
	replica.Flags = append(primary.ReplicaOf(), "--replica-read-only", "no")
	replica.Launch()
	harness.Eventually(t, "the port to open", func() bool {
		conn, err := net.Dial("tcp", replica.Addr())
		return err == nil && conn.Close() == nil
	})
	replica.Do("CONFIG", "SET", "replica-read-only", "yes")
	primary.Do("INCR", "n")
	replica.CatchUpWith(primary)
	if replica.Info("master_replid") == primary.Info("master_replid") && replica.Info("master_repl_offset") != replica.Info("slave_repl_offset") {
		t.Error("the replica has logged other bytes than the primary's under the primary's ID")
	}
}
