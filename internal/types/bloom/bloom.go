// Package bloom is a scalable Bloom filter (Almeida and others, 2007): a run of
// layers, of which only the last takes new items. Each layer holds some multiple
// of the items of the one before at half its error rate, so the rates of any
// number of layers add up to less than twice the first.
//
// An item that was added is always found. Bits are never cleared, and their
// places are part of the file format: docs/formats.md specifies them, and
// they depend on no seed. Sizes come from integer arithmetic, by rounding the
// error rate down to a power of two. The usual formula saves up to 1.44 bits an
// item, but its logarithms may round differently on another machine, where the
// same log would then build another filter.
package bloom

import (
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"math"
	"math/bits"
	"slices"

	"redoubt/internal/types"
)

// The limits. The first two are RedisBloom's.
const (
	MaxCapacity  = 1 << 30 // of the first layer
	MaxExpansion = 1 << 15
	MaxBytes     = 4 << 30 // of all layers together
	MaxLayers    = 1024
)

// The reasons for which a filter is not made, or takes no more items.
var (
	ErrFull     = errors.New("non scaling filter is full")
	ErrTooLarge = errors.New("a Bloom filter is limited to 4 GiB and 1024 sub-filters")
)

// Filter is a types.Collection of items that cannot be listed. The zero Filter
// stands for a missing key: it holds nothing, and takes nothing until Reserve.
type Filter struct {
	layers    []layer
	expansion int64 // zero if there is only ever one layer
	items     int64
	capacity  int64 // of all layers; all but the last are full
	bits      bitmap
}

// layer is a plain Bloom filter in a part of the bitmap.
type layer struct {
	capacity       int64
	probes         int64 // bits set for each item; the error rate is 2 to the minus this
	firstBit, bits uint64
}

// Reserve gives a zero Filter its first layer. The rate lies between 0 and 1,
// and the other two within their limits; an expansion of zero forbids scaling.
func (f *Filter) Reserve(errorRate float64, capacity, expansion int64) error {
	const worstRate = 0.25
	_, exponent := math.Frexp(min(errorRate, worstRate))
	probes := int64(1 - exponent)
	if f.expansion = expansion; expansion > 0 {
		probes++ // leaves half of the rate to the later layers
	}
	return f.addLayer(capacity, probes)
}

// addLayer takes 13/9 bits for each probe, just over 1/ln 2, which leaves a
// full layer half set. Room for one more item covers the variance of a tiny one.
func (f *Filter) addLayer(capacity, probes int64) error {
	const bitsPerWord = 64
	bytes := ((capacity+1)*probes*13/9/bitsPerWord + 1) * bitsPerWord / 8
	if f.bits.size+bytes > MaxBytes || len(f.layers) == MaxLayers {
		return ErrTooLarge
	}
	f.layers = append(f.layers, layer{capacity, probes, 8 * uint64(f.bits.size), 8 * uint64(bytes)})
	f.capacity += capacity
	f.bits.grow(bytes)
	return nil
}

func (f *Filter) scale() error {
	if f.expansion == 0 {
		return ErrFull
	}
	last := f.layers[len(f.layers)-1]
	return f.addLayer(last.capacity*f.expansion, last.probes+1)
}

// Add inserts an item, unless it seems to be there. An error changes nothing.
func (f *Filter) Add(item []byte) (added bool, err error) {
	d := digestOf(item)
	if f.holds(d) {
		return false, nil
	}
	if f.items == f.capacity {
		if err := f.scale(); err != nil {
			return false, err
		}
	}
	last := &f.layers[len(f.layers)-1]
	for probe := range last.probes {
		f.bits.set(last.place(d, probe))
	}
	f.items++
	return true, nil
}

// MayHold reports false only for an item that was never added.
func (f *Filter) MayHold(item []byte) bool { return f.holds(digestOf(item)) }

func (f *Filter) holds(d digest) bool {
	for _, l := range slices.Backward(f.layers) { // the later ones hold the most
		probe := int64(0)
		for probe < l.probes && f.bits.isSet(l.place(d, probe)) {
			probe++
		}
		if probe == l.probes {
			return true
		}
	}
	return false
}

type digest struct{ start, step uint64 }

func digestOf(item []byte) digest {
	sum := sha256.Sum256(item)
	return digest{binary.LittleEndian.Uint64(sum[:]), binary.LittleEndian.Uint64(sum[8:]) | 1}
}

// place scrambles each step with SplitMix64's finalizer. Plain double hashing
// allows a layer only bits² patterns, too few for a small one with a low rate.
func (l *layer) place(d digest, probe int64) (bit uint64) {
	x := d.start + uint64(probe)*d.step
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	bit, _ = bits.Mul64(x^x>>31, l.bits)
	return l.firstBit + bit
}

// Layers counts the layers, of which the zero Filter has none.
func (f *Filter) Layers() int { return len(f.layers) }

// Capacity is how many items the present layers take.
func (f *Filter) Capacity() int64 { return f.capacity }

// Expansion is the factor from one layer's capacity to the next's, or zero.
func (f *Filter) Expansion() int64 { return f.expansion }

// Kind implements types.Collection.
func (*Filter) Kind() types.Kind { return types.Bloom }

// Len counts the items that Add has added.
func (f *Filter) Len() int { return int(f.items) }

// Reset makes the zero Filter, since no other is ever packed.
func (f *Filter) Reset([]byte) { *f = Filter{} }

// Packed implements types.Collection.
func (*Filter) Packed() (packed []byte, ok bool) { return nil, false }

// Clone implements types.Collection.
func (f *Filter) Clone() types.Collection {
	clone := *f
	clone.layers, clone.bits = slices.Clone(f.layers), f.bits.clone()
	return &clone
}

// Bytes implements types.Collection.
func (f *Filter) Bytes() int {
	const filterBytes, layerBytes = 96, 32
	return filterBytes + layerBytes*cap(f.layers) + chunkHeaderBytes*cap(f.bits.chunks) + int(f.bits.heldBytes)
}

// FullBytes is what Bytes comes to as the present layers fill.
func (f *Filter) FullBytes() int64 { return int64(f.Bytes()) + f.bits.size - f.bits.heldBytes }

// Encoding is what Redis calls that of any module's value.
func (*Filter) Encoding() string { return "raw" }
