package transport

import (
	"net"
	"os"
	"strings"
	"testing"

	"redoubt/test/harness"
)

func TestAHalfClosedClientGetsAllThatItAskedFor(t *testing.T) {
	onBothPollers(t, func(t *testing.T, r *rig) {
		c := r.connect()
		c.send("after 1\nsleep\nyield\nlast\nunfinished")
		harness.Check(t, c.socket.CloseWrite())
		c.expectSilence()
		r.commit(1)
		c.expect("after 1\nsleep\n")
		c.conn.Wake()
		c.expect("yield\nlast\n")
		c.expectHangUp()
		harness.Check(t, c.closeReason())
	})
}

func TestAClientThatVanishesWithRepliesUnsent(t *testing.T) {
	onBothPollers(t, func(t *testing.T, r *rig) {
		c := r.connect()
		c.clog("after 1\n")
		harness.Check(t, c.socket.Close())
		harness.Check(t, c.closeReason())
		r.awaitRest()
	})
}

func TestTheLastReplyWaitsForItsCommit(t *testing.T) {
	onBothPollers(t, func(_ *testing.T, r *rig) {
		c := r.connect()
		c.send("after 1\nquit\nignored\n")
		c.expectSilence()
		r.commit(1)
		c.expect("after 1\nquit\n")
		c.expectHangUp()
	})
}

func TestOnlyWakeEndsASleep(t *testing.T) {
	onBothPollers(t, func(_ *testing.T, r *rig) {
		c := r.connect()
		c.conn.Wake() // too early to count
		r.awaitRest()
		c.send("sleep\n")
		c.expect("sleep\n")
		c.send("later\n")
		c.expectSilence()
		c.conn.Wake()
		c.expect("later\n")
	})
}

func TestKillDropsHeldReplies(t *testing.T) {
	onBothPollers(t, func(t *testing.T, r *rig) {
		c := r.connect()
		c.submit("after 1\nsleep\n")
		c.conn.Kill()
		c.expectHangUp()
		harness.Check(t, c.closeReason())

		next := r.connect() // which may have the same descriptor
		c.conn.Kill()
		r.commit(1)
		next.send("hello\n")
		next.expect("hello\n")
		if len(c.closed) > 0 {
			t.Fatal("the session was closed twice")
		}
	})
}

func TestARefusedClientIsToldWhy(t *testing.T) {
	onBothPollers(t, func(_ *testing.T, r *rig) {
		r.refusing.Store(true)
		c := r.dial()
		c.send("hello\n")
		c.expect("refused\n")
		c.expectHangUp()
	})
}

func TestInputLimit(t *testing.T) {
	onBothPollers(t, func(t *testing.T, r *rig) {
		const limit = 100_000
		r.inputLimit.Store(limit)
		c, longest := r.connect(), strings.Repeat("x", limit)
		c.send(longest)
		c.expectSilence()
		c.send("\n")
		c.expect(longest + "\n")

		c.send(longest + "x")
		c.expectHangUp()
		if reason := c.closeReason(); reason == nil || !strings.Contains(reason.Error(), "100000 bytes") {
			t.Fatalf("closed because of %v", reason)
		}
	})
}

func TestStopSendsOnlyWhatIsCommitted(t *testing.T) {
	onBothPollers(t, func(t *testing.T, r *rig) {
		c, stuck := r.connect(), r.connect()
		stuck.clog("never read\n")
		c.submit("after 1\n")
		c.submit("after 2\n")
		r.awaitRest()
		r.committed.Store(1)
		r.Stop()
		if len(c.closed) == 0 || len(stuck.closed) == 0 {
			t.Fatal("a session outlived Stop")
		}
		c.expect("after 1\n")
		c.expectHangUp()
		r.dial().expectHangUp()
	})
}

func TestTrafficIncludesTheLastTurn(t *testing.T) {
	onBothPollers(t, func(t *testing.T, r *rig) {
		c := r.connect()
		c.send("pad 3\n")
		c.expect("pad 3...\n")
		r.awaitRest()
		if got := r.Traffic(); got.InputBytes != 6 || got.OutputBytes != 9 || got.Reads != 1 || got.Writes != 1 {
			t.Fatalf("%+v", got)
		}
	})
}

func TestListenUnixReplacesOnlyADeadSocket(t *testing.T) {
	t.Chdir(t.TempDir()) // the path of a socket must be short
	first, err := ListenUnix("socket", 0, 1)
	harness.Check(t, err)
	if _, err := ListenUnix("socket", 0, 1); err == nil {
		t.Fatal("took the socket of a live server")
	}
	first.(*net.UnixListener).SetUnlinkOnClose(false)
	harness.Check(t, first.Close())
	second, err := ListenUnix("socket", 0, 1)
	harness.Check(t, err)
	harness.Check(t, second.Close())

	harness.Check(t, os.WriteFile("notes", nil, 0o600))
	if _, err := ListenUnix("notes", 0, 1); err == nil {
		t.Fatal("replaced a file")
	}
}
