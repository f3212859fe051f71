package transport

import (
	"fmt"
	"io"
	"math/rand/v2"
	"strings"
	"testing"

	"redoubt/test/harness"
)

const (
	padRequest = "pad 1048576\n"

	// floodBytes is more than the kernel and the outbox together will hold.
	floodBytes = 24 << 20
)

var (
	padReply = "pad 1048576" + strings.Repeat(".", 1<<20) + "\n"
	flood    = strings.Repeat(strings.Repeat("x", 1023)+"\n", floodBytes>>10)
)

func TestRepliesWaitForTheirCommitAndKeepTheirOrder(t *testing.T) {
	onBothPollers(t, func(_ *testing.T, r *rig) {
		c, other := r.connect(), r.connect()
		for _, line := range []string{"free\n", "after 5\n", "behind\n", "after 9\n", "after 7\n"} {
			c.submit(line)
		}
		c.expect("free\n")
		r.commit(4)
		c.expectSilence()
		other.send("after 4\n")
		other.expect("after 4\n")

		r.commit(8)
		c.expect("after 5\nbehind\n")
		c.expectSilence()
		r.commit(9)
		c.expect("after 9\nafter 7\n")
	})
}

func TestACommitThatRacesWithTheLoopIsNotMissed(t *testing.T) {
	onBothPollers(t, func(_ *testing.T, r *rig) {
		c := r.connect()
		for position := range int64(500) {
			line := fmt.Sprintln("after", position+1)
			c.send(line)
			r.commit(position + 1)
			c.expect(line)
		}
	})
}

func TestAnyWayOfCuttingTheInput(t *testing.T) {
	onBothPollers(t, func(_ *testing.T, r *rig) {
		c, random := r.connect(), rand.New(rand.NewPCG(1, 0))
		for _, scale := range []int{3, 100, 5000, 2 * readBufferBytes} {
			var lines strings.Builder
			for i := range 12 {
				fmt.Fprintln(&lines, []string{"yield", "echo"}[random.IntN(2)], i, strings.Repeat("x", random.IntN(scale)))
			}
			for rest := lines.String(); rest != ""; {
				n, received := min(1+random.IntN(scale), len(rest)), r.Traffic().InputBytes
				c.send(rest[:n])
				rest = rest[n:]
				// Or else TCP would join the pieces again.
				harness.Eventually(r.t, "a piece to be read", func() bool { return r.Traffic().InputBytes == received+int64(n) })
			}
			c.expect(lines.String())
		}
	})
}

func TestAClientThatDoesNotReadIsHeldBackAlone(t *testing.T) {
	onBothPollers(t, func(t *testing.T, r *rig) {
		const requests = floodBytes >> 20
		c, other := r.connect(), r.connect()
		c.send(strings.Repeat(padRequest, requests))
		harness.Eventually(t, "replies to pile up", func() bool {
			_, unsent := c.conn.Buffered()
			return unsent > maxUnsentBytes
		})
		r.awaitRest()
		if _, unsent := c.conn.Buffered(); unsent > int64(maxUnsentBytes+len(padReply)) {
			t.Fatalf("%d bytes of replies wait", unsent)
		}
		other.send("hello\n")
		other.expect("hello\n")
		for range requests {
			c.expect(padReply)
		}
	})
}

func TestAPipelineWrittenWholeBeforeAnyRead(t *testing.T) {
	onBothPollers(t, func(_ *testing.T, r *rig) {
		c := r.connect()
		c.send(flood)
		c.expect(flood)
	})
}

func TestAPipelineThatGoesOnAfterItsLastRequest(t *testing.T) {
	onBothPollers(t, func(_ *testing.T, r *rig) {
		c := r.connect()
		c.clog("quit\n")
		c.send(flood)
		r.awaitRest()
		c.expectUnclogged("quit\n")
		c.expectHangUp()
	})
}

// The client has replies to read as well, but it is the session that is behind.
func TestTCPHoldsBackTheInputOfASessionThatWaits(t *testing.T) {
	onBothPollers(t, func(t *testing.T, r *rig) {
		c, sent := r.connect(), make(chan error, 1)
		c.clog("sleep\n")
		go func() {
			_, err := io.WriteString(c.socket, flood)
			sent <- err
		}()
		harness.Eventually(t, "input to wait", func() bool {
			input, _ := c.conn.Buffered()
			return input >= readBufferBytes
		})
		r.awaitRest()
		if input, _ := c.conn.Buffered(); input > 2*readBufferBytes {
			t.Fatalf("%d bytes of requests were taken in", input)
		}
		c.conn.Wake()
		c.expectUnclogged("sleep\n")
		c.expect(flood)
		harness.Check(t, <-sent)
	})
}

// clog fills the kernel's buffers with replies, and then has one more line executed.
func (c *client) clog(line string) {
	c.t.Helper()
	for unsent := int64(0); unsent == 0; _, unsent = c.conn.Buffered() {
		c.submit(padRequest)
		c.rig.awaitRest()
	}
	c.submit(padRequest + line)
}

func (c *client) expectUnclogged(line string) {
	c.t.Helper()
	for start, _ := c.reader.Peek(1); string(start) == padReply[:1]; start, _ = c.reader.Peek(1) {
		c.expect(padReply)
	}
	c.expect(line)
}
