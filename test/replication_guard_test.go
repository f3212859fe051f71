package test

import (
	"strings"
	"testing"

	"redoubt/test/harness"
)

func TestAWritableReplicaGuardsItsDataAfterAPromotion(t *testing.T) {
	t.Parallel()
	harness.RedoubtOnly(t)
	a, b := startEmptyPair(t, logOff...)
	writable := harness.Start(t, "--replica-read-only", "no").Follow(a)
	a.Do("SET", "precious", "1")
	writable.CatchUpWith(a)
	a.Kill()
	b.Do("REPLICAOF", "NO", "ONE")
	writable.Follow(b)
	b.Flags = logOff
	b.Crash().AwaitInfo("sync_full", "1")
	harness.Eventually(t, "the sync to end", func() bool {
		return strings.Contains(writable.Info("master_link_error"), "new history") || writable.Info("master_link_status") == "up"
	})
	writable.Connect().Expect(`"1"`, "GET", "precious")
}

func TestAPrimaryThatHasOnlyDeletedKeysIsFollowed(t *testing.T) {
	t.Parallel()
	p := startFakePrimary(t)
	p.answer(fullSyncOf(dumpOf(t, harness.Subject(t), []string{"SET", "k", "1"})) + harness.Encode("JSON.DEL", "k"))
	p.answer(fullSyncOf(dumpOf(t, harness.Subject(t))))
	harness.Eventually(t, "the second sync to end", func() bool {
		return strings.Contains(p.replica.Info("master_link_error"), "new history") || p.replica.Info("master_link_status") == "up"
	})
	p.replica.Connect().Expect(":0", "DBSIZE")
}

func TestAPromotedReplicaThatRestartsInItsOldRoleGuardsItsData(t *testing.T) {
	t.Parallel()
	harness.RedoubtOnly(t)
	a, b := startEmptyPair(t)
	b.Connect().Pipeline([][]string{{"REPLICAOF", "NO", "ONE"}, {"SET", "precious", "1"}})
	b.Flags = a.ReplicaOf()
	b.Crash().AwaitInfo("master_link_error", "new history")
	b.Connect().Expect(`"1"`, "GET", "precious")
}
