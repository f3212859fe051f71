package hash

import (
	"redoubt/internal/types"
	"redoubt/internal/types/dict"
)

// Fill replaces the contents in linear time, reusing packed memory. Distinct
// fields alternate with their values.
func (h *Hash) Fill(pairs [][]byte, limits *types.Limits) {
	if h.Reset(h.packed[:0]); len(pairs)/2 <= limits.HashEntries && h.packed.Fill(pairs, limits.HashValueBytes) {
		return
	}
	*h = Hash{table: dict.New()}
	for i := 0; i < len(pairs); i += 2 {
		h.table.Set(pairs[i], pairs[i+1])
	}
}
