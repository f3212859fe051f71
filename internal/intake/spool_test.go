package intake

import (
	"bytes"
	"io"
	"math/rand/v2"
	"testing"
)

func TestASpoolKeepsOrderAndGivesBackItsRoom(t *testing.T) {
	file, err := scratchFile(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	s, random := newSpool(file), rand.NewChaCha8([32]byte{})
	defer s.close()
	var unread bytes.Buffer
	for round := range 40 {
		if _, err := io.CopyN(io.MultiWriter(s, &unread), random, 1<<20); err != nil {
			t.Fatal(err)
		}
		got := make([]byte, unread.Len()/(1+round%2))
		if _, err := io.ReadFull(s, got); err != nil || !bytes.Equal(got, unread.Next(len(got))) {
			t.Fatalf("round %d differs: %v", round, err)
		}
	}
	if info, err := file.Stat(); err != nil || info.Size() > 20<<20 {
		t.Errorf("the file is not cut back: %v, %v", info, err)
	}
}
