package geo

import (
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"testing"
)

func within(rng *rand.Rand, limit float64) float64 { return (2*rng.Float64() - 1) * limit }

func TestAScoreKeepsAPlaceToHalfAMeter(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 0))
	for range 20_000 {
		p := Point{within(rng, maxLongitude), within(rng, maxLatitude)}
		if kept := PointOf(p.Score()); Distance(p, kept) > 0.5 || kept.Score() != p.Score() {
			t.Fatalf("%v came back as %v", p, kept)
		}
	}
}

func TestEveryScoreIsOnTheMap(t *testing.T) {
	for _, score := range []float64{0, -0.5, -1, 1 << 52, 1 << 63, 1 << 64, -1e300, math.Inf(1), math.Inf(-1)} {
		if p := PointOf(score); !p.IsOnMap() {
			t.Errorf("%v stands for %v", score, p)
		}
	}
}

func TestTheCoverHoldsEveryPointOfTheAreaOnce(t *testing.T) {
	rng, inside := rand.New(rand.NewPCG(2, 0)), 0
	for range 3000 {
		meters := math.Pow(10, 6*rng.Float64())
		a := Area{Center: Point{within(rng, maxLongitude), within(rng, 75)}, ReachEast: meters, ReachNorth: meters}
		if a.IsBox = rng.IntN(2) == 0; a.IsBox {
			a.ReachNorth *= rng.Float64()
		}
		cover, degrees := a.Cover(new([9]ScoreRange)), meters/100_000
		for range 30 {
			p := Point{math.Remainder(a.Center.Longitude+within(rng, 3*degrees), 360), a.Center.Latitude + within(rng, degrees)}
			score := p.Score()
			if _, ok := a.Locate(PointOf(score)); !ok {
				continue
			}
			inside++
			holding := slices.DeleteFunc(slices.Clone(cover), func(r ScoreRange) bool { return score < r.Low || score >= r.High })
			if len(holding) != 1 {
				t.Fatalf("%d ranges of %+v hold %v", len(holding), a, p)
			}
		}
	}
	if inside < 10_000 {
		t.Errorf("only %d points were inside", inside)
	}
}

// taylor sums the series of the cosine, from the power 0, or of the sine, from 1.
func taylor(x float64, power int) float64 {
	exact := func(f float64) *big.Float { return big.NewFloat(f).SetPrec(200) }
	sum, term := exact(0), exact(math.Pow(x, float64(power)))
	for n := float64(power); n < 60; n += 2 {
		sum.Add(sum, term)
		term.Mul(term, exact(x)).Mul(term, exact(-x)).Quo(term, exact((n+1)*(n+2)))
	}
	rounded, _ := sum.Float64()
	return rounded
}

func TestTrigonometryNearlyAlwaysRoundsCorrectly(t *testing.T) {
	const trials = 3000
	rng, misses := rand.New(rand.NewPCG(3, 0)), 0
	for range trials {
		x := within(rng, math.Pi) / float64(int(1)<<rng.IntN(12))
		for _, pair := range [][2]float64{{sin(x), taylor(x, 1)}, {cos(x), taylor(x, 0)}} {
			if got, want := pair[0], pair[1]; math.Nextafter(got, want) != want {
				t.Fatalf("at %v: got %v, want %v", x, got, want)
			} else if got != want {
				misses++
			}
		}
		if x = math.Abs(x) / 7; math.Nextafter(asin(sin(x)), x) != x {
			t.Fatalf("asin(sin(%v)) = %v", x, asin(sin(x)))
		}
	}
	if misses > trials/1000 {
		t.Errorf("%d of %d results are off in the last bit", misses, 2*trials)
	}
}
