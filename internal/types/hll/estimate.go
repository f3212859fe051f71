package hll

import (
	"encoding/binary"
	"math"
)

// Registers is a union of sketches, unpacked. The zero value is the empty one.
type Registers [RegisterCount]uint8

// Merge raises every register to its value in s.
func (r *Registers) Merge(s *Sketch) error {
	if !s.IsDense() {
		return r.mergeSparse(s)
	}
	r.mergeDense(s.bytes[headerBytes:])
	return nil
}

// Estimate is the improved estimator of Otmar Ertl's "New cardinality estimation
// algorithms for HyperLogLog sketches", which Redis uses. Here and below, products
// are converted so that no processor fuses them with a sum and rounds differently.
func (r *Registers) Estimate() int64 {
	const m = RegisterCount
	histogram := r.histogram()
	denominator := float64(m * tau(1-histogram[rankBits+1]/m))
	for value := rankBits; value > 0; value-- {
		denominator = float64((denominator + histogram[value]) / 2)
	}
	denominator += float64(m * sigma(histogram[0]/m))
	estimate := math.Round(m * m / (2 * math.Ln2) / denominator)
	if estimate >= math.MaxInt64 {
		return math.MinInt64 // as Redis answers; only forged registers get here
	}
	return int64(estimate)
}

// histogram counts the registers of each value. Most are equal, so it keeps
// several tallies, lest every increment wait for the one before.
func (r *Registers) histogram() (histogram [registerMask + 1]float64) {
	var tallies [4][registerMask + 1]uint16
	for rest := r[:]; len(rest) >= 8; rest = rest[8:] {
		word := binary.LittleEndian.Uint64(rest)
		if word == 0 {
			tallies[0][0] += 8
			continue
		}
		for range 2 {
			tallies[0][word&registerMask]++
			tallies[1][word>>8&registerMask]++
			tallies[2][word>>16&registerMask]++
			tallies[3][word>>24&registerMask]++
			word >>= 32
		}
	}
	for value := range histogram {
		histogram[value] = float64(tallies[0][value] + tallies[1][value] + tallies[2][value] + tallies[3][value])
	}
	return histogram
}

// sigma corrects for the share x of registers that are still zero: x + Σ x^(2^k) 2^(k-1).
func sigma(x float64) float64 {
	if x == 1 {
		return math.Inf(1)
	}
	for sum, weight := x, 1.0; ; weight *= 2 {
		x *= x
		next := sum + float64(x*weight)
		if next == sum {
			return sum
		}
		sum = next
	}
}

// tau corrects for the share 1-x of registers that are full: (1 - x - Σ (1 - x^(2^-k))² 2^-k) / 3.
func tau(x float64) float64 {
	if x == 0 {
		return 0
	}
	for sum, weight := 1-x, 0.5; ; weight /= 2 {
		x = math.Sqrt(x)
		next := sum - float64((1-x)*(1-x)*weight)
		if next == sum {
			return sum / 3
		}
		sum = next
	}
}
