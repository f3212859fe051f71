package transport

import (
	"testing"

	"redoubt/test/harness"
)

func TestLoopGoesOnPastASlowCommit(t *testing.T) {
	onBothPollers(t, func(t *testing.T, r *rig) {
		writer, reader := r.connect(), r.connect()
		writer.submit("after 1\n")
		finish := make(chan struct{})
		r.commits <- func() {
			<-finish
			r.commit(1)
		}
		r.Nudge()
		harness.Eventually(t, "the commit to start", func() bool { return len(r.commits) == 0 })

		reader.send("hello\n")
		reader.expect("hello\n")
		writer.expectSilence()
		close(finish)
		writer.expect("after 1\n")
	})
}

func TestQuickCommitNeedsNoNudge(t *testing.T) {
	onBothPollers(t, func(_ *testing.T, r *rig) {
		c := r.connect()
		c.submit("after 1\n")
		r.awaitRest()
		r.commits <- func() { r.committed.Store(1) }
		c.send("hello\n")
		c.expect("after 1\nhello\n")
	})
}
