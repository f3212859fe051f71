package test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"redoubt/test/harness"
)

// fillAlone gives a member's folder the data of a server without peers.
func fillAlone(t *testing.T, member *harness.Member, commands ...[]string) {
	t.Helper()
	alone := harness.Subject(t).New(t)
	alone.Dir = member.Dir
	alone.Start().Connect().Pipeline(commands)
	shutDown(t, alone)
}

func TestGroupHasOnePrimaryInAnyStartOrder(t *testing.T) {
	t.Parallel()
	for name, order := range map[string][]int{"founder first": {0, 1, 2}, "founder between": {1, 0, 2}, "founder last": {2, 1, 0}} {
		t.Run(name, func(t *testing.T) {
			g := newTrio(t)
			for _, i := range order[:2] {
				g.Members[i].Start()
				awaitGroupProblem(t, g.Members[i], "has not answered")
				expectMentions(t, g.Members[i].Connect().Do("SET", "key", "value").Text, "READONLY")
			}
			g.Start().Calmly(func(t testing.TB, primary *harness.Member) {
				primary.Do("SET", "key", "value")
				for _, other := range g.Others(primary) {
					if role := other.Info("role"); role != "slave" || other.Status().Group != primary.Status().Group {
						t.Fatalf("%s is a %s in group %s", other.Addr(), role, other.Status().Group)
					}
				}
			})
		})
	}
}

func TestGroupIsFoundedOnTheDataThatItsPeersHave(t *testing.T) {
	t.Parallel()
	for name, holders := range map[string][]int{"the first": {0}, "the last": {2}, "two equal copies": {1, 2}} {
		t.Run(name, func(t *testing.T) {
			g := newTrio(t)
			writes := [][]string{{"SET", "key", "value"}, {"SADD", "set", "a", "b"}}
			for _, i := range holders {
				fillAlone(t, g.Members[i], writes...)
				slices.Reverse(writes)
			}
			if dataset := g.Start().ExpectEqualCopies(); len(dataset) != len(writes) {
				t.Fatalf("the group has %v", dataset)
			}
			g.Expect(`"value"`, "GET", "key")
		})
	}
}

func TestGroupErasesNobodysData(t *testing.T) {
	g := newTrio(t)
	kept, other := g.Members[1], g.Members[2]
	fillAlone(t, kept, []string{"SET", "key", "kept"})
	fillAlone(t, other, []string{"SET", "key", "other"})
	for _, member := range g.Members {
		member.Launch()
	}
	awaitGroupProblem(t, g.Members[0], "hold different data")

	other.Kill()
	folderWithData := other.Dir
	other.Dir = t.TempDir()
	g.Start().Expect(`"kept"`, "GET", "key")

	other.Kill()
	other.Dir = folderWithData
	other.Launch()
	awaitGroupProblem(t, other, "joining would erase")
	other.Kill()

	alone := harness.Subject(t).New(t)
	alone.Dir = folderWithData
	expectMentions(t, alone.Refusal(), "member of a group", "group.db")
	harness.Check(t, os.Remove(filepath.Join(folderWithData, "redoubt-data", "group.db")))
	alone.Start().Connect().Expect(`"other"`, "GET", "key")
}

func TestGroupComesBackOnNewAddresses(t *testing.T) {
	g := newTrio(t).Start()
	g.Do("SET", "key", "value")
	id := g.Primary().Status().Group
	for _, member := range g.Members {
		member.Kill()
	}
	g.MoveAll()
	g.Start().Expect(`"value"`, "GET", "key")
	harness.Eventually(t, "the new addresses to be recorded", func() bool {
		status := g.Primary().Status()
		return status.Group == id && !slices.ContainsFunc(g.Members, func(m *harness.Member) bool { return !status.Node(m.Addr()).InSync })
	})
	g.Do("SET", "later", "1")
	g.ExpectEqualCopies()
}

func TestGroupMemberRefusesDamagedState(t *testing.T) {
	g := newTrio(t).Start()
	g.Do("SET", "key", "value")
	member := g.Members[1]
	member.Kill()
	path := filepath.Join(member.Dir, "redoubt-data", "group.db")
	whole, err := os.ReadFile(path)
	harness.Check(t, err)
	metaBytes := 2 * os.Getpagesize()
	for _, damaged := range [][]byte{whole[:100], whole[:metaBytes], append(whole[:metaBytes:metaBytes], make([]byte, len(whole)-metaBytes)...)} {
		harness.Check(t, os.WriteFile(path, damaged, 0o600))
		expectMentions(t, member.Refusal(), "group.db", "damaged", "empty data folder")
	}
	harness.Check(t, os.WriteFile(path, whole, 0o600))
	g.Start().ExpectEqualCopies()
}

func TestGroupMemberIsNotToldToCutItsLogShort(t *testing.T) {
	g := newTrio(t).Start()
	g.Do("SET", "first", "precious")
	g.Do("SET", "second", "2")
	member := g.Primary()
	member.Kill()
	path, contents := segmentWith(t, member.Server, "precious")
	writeFile(t, path, strings.ReplaceAll(contents, "precious", "precioux"))
	expectMentions(t, member.Refusal(), "damaged", "empty data folder")
}
