package geo

import (
	"math"
	"slices"
)

const (
	earthRadiusMeters = 6372797.560856
	halfEquatorMeters = 20037726.37
	radiansPerDegree  = math.Pi / 180
)

func radians(degrees float64) float64 { return float64(degrees * radiansPerDegree) }

// Distance returns the meters between two points on a sphere, by the haversine formula.
func Distance(a, b Point) float64 {
	across := sin((radians(b.Longitude) - radians(a.Longitude)) / 2)
	if across == 0 {
		return distanceAlongMeridian(a, b)
	}
	from, to := radians(a.Latitude), radians(b.Latitude)
	along := sin((to - from) / 2)
	haversine := float64(along*along) + float64(cos(from)*cos(to)*across*across)
	return 2 * earthRadiusMeters * asin(math.Sqrt(haversine))
}

func distanceAlongMeridian(a, b Point) float64 {
	return earthRadiusMeters * math.Abs(radians(b.Latitude)-radians(a.Latitude))
}

// Area is a circle or a box around a point.
type Area struct {
	Center Point
	IsBox  bool

	// The meters from the center to the eastern and the northern side. Both are a circle's radius.
	ReachEast, ReachNorth float64
}

// Locate reports whether a point is in the area and, if so, how many meters from its center.
func (a *Area) Locate(p Point) (distance float64, inside bool) {
	const roundingMeters = 1 // far more than the formula can fall short by
	switch north := distanceAlongMeridian(p, a.Center); {
	case north > a.ReachNorth+roundingMeters: // which spares most points the trigonometry
		return 0, false
	case a.IsBox && (north > a.ReachNorth || Distance(p, Point{a.Center.Longitude, p.Latitude}) > a.ReachEast):
		return 0, false
	}
	distance = Distance(a.Center, p)
	return distance, a.IsBox || distance <= a.ReachEast
}

// ScoreRange is the scores from Low up to but without High.
type ScoreRange struct{ Low, High float64 }

// Cover returns the ranges that hold the area's points: the center's cell, and
// those of its neighbours that the area reaches, in the order of unsorted results.
func (a *Area) Cover(room *[9]ScoreRange) []ScoreRange {
	low, high := a.bounds()
	home := cellOf(a.Center, a.level())
	if home.level > 1 && !home.neighboursReach(low, high) {
		home = cellOf(a.Center, home.level-1)
	}
	southWest, northEast := home.corners()
	ranges := room[:0]
	for _, step := range [...]struct{ east, north int }{{0, 0}, {0, 1}, {0, -1}, {1, 0}, {-1, 0}, {1, 1}, {-1, 1}, {1, -1}, {-1, -1}} {
		outOfReach := step.north > 0 && northEast.Latitude > high.Latitude || step.north < 0 && southWest.Latitude < low.Latitude ||
			step.east > 0 && northEast.Longitude > high.Longitude || step.east < 0 && southWest.Longitude < low.Longitude
		// On the coarsest grid, opposite neighbours are one cell.
		if r := home.moved(step.east, step.north).scores(); (!outOfReach || home.level == 1) && !slices.Contains(ranges, r) {
			ranges = append(ranges, r)
		}
	}
	return ranges
}

// bounds returns the corners of a rectangle in degrees around the area, which is widest on its side nearer the pole.
func (a *Area) bounds() (low, high Point) {
	north := a.ReachNorth / earthRadiusMeters / radiansPerDegree
	east := a.ReachEast / earthRadiusMeters / math.Cos(radians(math.Abs(a.Center.Latitude)+north)) / radiansPerDegree
	return Point{a.Center.Longitude - east, a.Center.Latitude - north}, Point{a.Center.Longitude + east, a.Center.Latitude + north}
}

// level guesses the grid whose cells are about as large as the area.
func (a *Area) level() int {
	radius := a.ReachEast
	if a.IsBox {
		radius = math.Hypot(a.ReachEast, a.ReachNorth)
	}
	level := -1
	for ; radius < halfEquatorMeters && level < maxLevel+2; radius *= 2 {
		level++
	}
	for _, latitude := range [...]float64{66, 80} { // past which cells are much narrower
		if math.Abs(a.Center.Latitude) > latitude {
			level--
		}
	}
	return min(max(level, 1), maxLevel)
}

func (c cell) neighboursReach(low, high Point) bool {
	southWest, _ := c.moved(-1, -1).corners()
	_, northEast := c.moved(1, 1).corners()
	return southWest.Longitude <= low.Longitude && southWest.Latitude <= low.Latitude &&
		northEast.Longitude >= high.Longitude && northEast.Latitude >= high.Latitude
}

func (c cell) scores() ScoreRange {
	finerBits := 2 * (maxLevel - c.level)
	return ScoreRange{float64(c.interleaved() << finerBits), float64((c.interleaved() + 1) << finerBits)}
}
