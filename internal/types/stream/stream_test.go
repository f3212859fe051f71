package stream

import (
	"bytes"
	"runtime"
	"testing"

	"redoubt/internal/types"
)

const manyEntries = 200_000

// backlog is a stream of entries of 16 bytes, none of which has been acknowledged.
func backlog() (s *Stream, entryBytes int) {
	s, pairs := new(Stream), bytes.Fields([]byte("job 0123456789abcdef"))
	for i := range uint64(manyEntries) {
		s.Append(ID{1_800_000_000_000 + i/3, i % 3}, pairs, &types.DefaultLimits)
	}
	entryBytes = s.Bytes()
	g := s.AddGroup(groupName, ID{}, 0)
	c, _ := g.EditConsumer([]byte("worker"))
	for e := range s.Ascend(ID{}, MaxID) {
		g.SetPending(Pending{e.ID, c, 1, 1})
	}
	return s, entryBytes
}

func memory() (stats runtime.MemStats) {
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return stats
}

func TestMemoryIsSmallAndTruthful(t *testing.T) {
	before := memory().HeapAlloc
	s, entryBytes := backlog()
	if measured := int(memory().HeapAlloc - before); s.Bytes() < measured*9/10 || s.Bytes() > measured*11/10 {
		t.Errorf("Bytes is %d, but the heap grew by %d", s.Bytes(), measured)
	}
	if each := entryBytes / manyEntries; each > 22 {
		t.Errorf("an entry takes %d bytes", each)
	}
	if each := (s.Bytes() - entryBytes) / manyEntries; each > 64 {
		t.Errorf("being pending takes %d bytes", each)
	}
}

func TestAChangeAfterACloneCopiesLittle(t *testing.T) {
	s, _ := backlog()
	before, id := memory().TotalAlloc, ID{1_800_000_030_000, 0}
	clone := s.Clone().(*Stream)
	if !s.Delete(id) || !s.EditGroup(groupName).Acknowledge(id) {
		t.Fatalf("%v is missing", id)
	}
	if copied := memory().TotalAlloc - before; copied > 40<<10 {
		t.Errorf("%d bytes were copied", copied)
	}
	if clone.Len() != manyEntries || clone.Group(groupName).PendingCount() != manyEntries {
		t.Error("the clone changed")
	}
}

func TestDeletedEntriesGiveBackTheirMemory(t *testing.T) {
	s, pairs := new(Stream), [][]byte{[]byte("f"), make([]byte, 30)}
	for i := range uint64(10_000) {
		s.Append(ID{Ms: i + 1}, pairs, &types.DefaultLimits)
	}
	full := s.Bytes()
	for i := range uint64(10_000) {
		if i%100 != 0 {
			s.Delete(ID{Ms: i + 1})
		}
	}
	if s.Bytes() > full/5 {
		t.Errorf("a hundredth of the entries holds %d of %d bytes", s.Bytes(), full)
	}
}
