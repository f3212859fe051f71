package rdb

import (
	"encoding/binary"
	"math"
	"strconv"

	"redoubt/internal/numeric"
	"redoubt/internal/types"
	"redoubt/internal/types/hash"
	"redoubt/internal/types/list"
	"redoubt/internal/types/set"
	"redoubt/internal/types/zset"
)

// A shape tells a builder how elements become one kind of collection.
type shape struct {
	width int // elements to a member
	make  func(b *builder, batch [][]byte) (types.Collection, error)
	add   func(to types.Collection, member [][]byte, limits *types.Limits) error
}

var listShape = &shape{
	width: 1,
	make: func(b *builder, batch [][]byte) (types.Collection, error) {
		l := spareOrNew[list.List](b)
		l.Fill(batch)
		return l, nil
	},
	add: func(to types.Collection, member [][]byte, _ *types.Limits) error {
		to.(*list.List).PushBack(member[0])
		return nil
	},
}

var setShape = &shape{
	width: 1,
	make: func(b *builder, batch [][]byte) (types.Collection, error) {
		if err := b.requireDistinct(batch); err != nil {
			return nil, err
		}
		s := spareOrNew[set.Set](b)
		s.Fill(batch, b.limits)
		return s, nil
	},
	add: func(to types.Collection, member [][]byte, limits *types.Limits) error {
		return requireNew(to.(*set.Set).Add(member[0], limits), member[0])
	},
}

var hashShape = &shape{
	width: 2,
	make: func(b *builder, batch [][]byte) (types.Collection, error) {
		if err := b.requireDistinct(batch); err != nil {
			return nil, err
		}
		h := spareOrNew[hash.Hash](b)
		h.Fill(batch, b.limits)
		return h, nil
	},
	add: func(to types.Collection, member [][]byte, limits *types.Limits) error {
		return requireNew(to.(*hash.Hash).Set(member[0], member[1], limits), member[0])
	},
}

var timedHashShape = &shape{
	width: 3,
	make: func(b *builder, batch [][]byte) (types.Collection, error) {
		h := new(hash.Hash)
		return h, b.extend(h, batch)
	},
	add: func(to types.Collection, member [][]byte, limits *types.Limits) error {
		atMs, ok := numeric.ParseInt(member[2])
		if !ok || !isFieldTime(atMs) {
			return corruptf("the time of field %s is out of range", quote(member[0]))
		}
		return requireNew(to.(*hash.Hash).SetUntil(member[0], member[1], atMs, limits), member[0])
	},
}

var binaryScoresShape, textScoresShape = sortedSetShape(binaryScore), sortedSetShape(textScore)

// sortedSetShape is for scores that decode reads; NaN stands for a bad one.
func sortedSetShape(decode func([]byte) float64) *shape {
	errScore := func(member []byte) error { return corruptf("the score of %s is not a number", quote(member)) }
	return &shape{
		width: 2,
		make: func(b *builder, batch [][]byte) (types.Collection, error) {
			if err := b.requireDistinct(batch); err != nil {
				return nil, err
			}
			for i := 0; i < len(batch); i += 2 {
				score := decode(batch[i+1])
				if math.IsNaN(score) {
					return nil, errScore(batch[i])
				}
				b.draft.Add(batch[i], score)
			}
			z := spareOrNew[zset.SortedSet](b)
			z.Fill(&b.draft, b.limits)
			return z, nil
		},
		add: func(to types.Collection, member [][]byte, limits *types.Limits) error {
			z, score := to.(*zset.SortedSet), decode(member[1])
			if math.IsNaN(score) {
				return errScore(member[0])
			}
			if score == 0 && math.Signbit(score) {
				z.Unpack() // only the large form keeps the sign
			}
			return requireNew(z.Set(member[0], score, limits), member[0])
		},
	}
}

func binaryScore(encoded []byte) float64 {
	return math.Float64frombits(binary.LittleEndian.Uint64(encoded))
}

func textScore(text []byte) float64 {
	if n, isInteger := numeric.ParseInt(text); isInteger {
		return float64(n)
	}
	score, err := strconv.ParseFloat(string(text), 64)
	if err != nil {
		return math.NaN()
	}
	return score
}
