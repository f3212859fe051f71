package rdb

import (
	"encoding/binary"
	"math"
	"strconv"

	"redoubt/internal/types"
	"redoubt/internal/types/hash"
	"redoubt/internal/types/list"
	"redoubt/internal/types/set"
	"redoubt/internal/types/zset"
)

// A builder makes a collection from a flat run of elements, in which fields
// alternate with values and members with scores. It keeps no element.
type builder interface {
	add(element []byte) error
	finish() (types.Collection, error)
}

type listBuilder struct{ list *list.List }

func newList(*types.Limits) builder { return listBuilder{new(list.List)} }

func (b listBuilder) add(element []byte) error {
	b.list.PushBack(element)
	return nil
}

func (b listBuilder) finish() (types.Collection, error) { return b.list, nil }

type setBuilder struct {
	set    *set.Set
	limits *types.Limits
}

func newSet(limits *types.Limits) builder { return &setBuilder{new(set.Set), limits} }

func (b *setBuilder) add(member []byte) error {
	return requireNew(b.set.Add(member, b.limits), member)
}

func (b *setBuilder) finish() (types.Collection, error) { return b.set, nil }

// pairBuilder holds each name back until its value or score arrives.
type pairBuilder struct {
	collection types.Collection
	put        func(name, value []byte) error
	name       []byte
	hasName    bool
}

func (b *pairBuilder) add(element []byte) error {
	if b.hasName = !b.hasName; b.hasName {
		b.name = append(b.name[:0], element...)
		return nil
	}
	return b.put(b.name, element)
}

func (b *pairBuilder) finish() (types.Collection, error) {
	if b.hasName {
		return nil, corruptf("element %s lacks its value or score", quote(b.name))
	}
	return b.collection, nil
}

func newHash(limits *types.Limits) builder {
	h := new(hash.Hash)
	return &pairBuilder{collection: h, put: func(field, value []byte) error {
		return requireNew(h.Set(field, value, limits), field)
	}}
}

// sortedSetOf builds sorted sets whose scores decode reads; NaN stands for a bad one.
func sortedSetOf(decode func([]byte) float64) func(*types.Limits) builder {
	return func(limits *types.Limits) builder {
		z := new(zset.SortedSet)
		return &pairBuilder{collection: z, put: func(member, encoded []byte) error {
			score := decode(encoded)
			if math.IsNaN(score) {
				return corruptf("the score of %s is not a number", quote(member))
			}
			if score == 0 && math.Signbit(score) {
				z.Unpack() // only the large form keeps the sign
			}
			return requireNew(z.Set(member, score, limits), member)
		}}
	}
}

func binaryScore(encoded []byte) float64 {
	return math.Float64frombits(binary.LittleEndian.Uint64(encoded))
}

func textScore(text []byte) float64 {
	score, err := strconv.ParseFloat(string(text), 64)
	if err != nil {
		return math.NaN()
	}
	return score
}

func requireNew(added bool, element []byte) error {
	if !added {
		return corruptf("element %s occurs twice", quote(element))
	}
	return nil
}
