package set

import (
	"iter"

	"redoubt/internal/types/dict/sample"
)

// Source presents the set to package sample, as keys without values.
func (s *Set) Source() sample.Source { return keys{s} }

type keys struct{ *Set }

func (k keys) Random() (key, value []byte) { return k.Set.Random(), nil }

func (k keys) All() iter.Seq2[[]byte, []byte] {
	return func(yield func(key, value []byte) bool) {
		k.Set.All()(func(member []byte) bool { return yield(member, nil) })
	}
}
