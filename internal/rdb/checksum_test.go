package rdb

import (
	"math/rand/v2"
	"testing"
)

func TestFoldingKeepsTheChecksum(t *testing.T) {
	source, data := rand.NewChaCha8([32]byte{1}), make([]byte, 1200)
	_, _ = source.Read(data)
	for start := range data {
		sum := source.Uint64()
		if got, want := updateChecksum(sum, data[start:]), checksumByTable(sum, data[start:]); got != want {
			t.Fatalf("%d bytes have the checksum %x, not %x", len(data)-start, got, want)
		}
	}
}

func BenchmarkChecksum(b *testing.B) {
	data := make([]byte, bufferBytes)
	for name, update := range map[string]func(uint64, []byte) uint64{"folded": updateChecksum, "table": checksumByTable} {
		b.Run(name, func(b *testing.B) {
			for b.SetBytes(bufferBytes); b.Loop(); {
				update(0, data)
			}
		})
	}
}
