// Package geo maps places on the Earth to the scores of a sorted set.
//
// The map is a grid of 2^26 by 2^26 cells, and a score is a cell's column and
// row with their bits interleaved. So every cell of a coarser grid is one range
// of scores, and a search reads nine such ranges at most. A place stands for the
// middle of its cell, which is within half a metre of it.
//
// Scores, coordinates, distances and the order of cells are Redis's, since
// clients store and compare all of them. That rules out a tighter cover of the
// area searched, and an ellipsoid. Products are converted before they are added
// to, so that no processor fuses the two and rounds differently.
package geo

import "math"

const (
	maxLevel     = 26 // bits in a column or a row
	maxLongitude = 180
	maxLatitude  = 85.05112878 // where a square Mercator map ends
)

// Point is a place, in degrees.
type Point struct{ Longitude, Latitude float64 }

// IsOnMap reports whether the point can have a score.
func (p Point) IsOnMap() bool {
	return math.Abs(p.Longitude) <= maxLongitude && math.Abs(p.Latitude) <= maxLatitude
}

// Score returns the score of a point that is on the map.
func (p Point) Score() float64 { return float64(cellOf(p, maxLevel).interleaved()) }

// PointOf returns the place that a score stands for. Any score has one, if only at the map's edge.
func PointOf(score float64) Point {
	var bits uint64
	switch { // Go leaves a conversion out of range to the processor; these are the results of Redis on x86.
	case score < 0:
		bits = uint64(int64(max(score, math.MinInt64)))
	case score < 1<<64:
		bits = uint64(score)
	}
	southWest, northEast := cell{column: evenBits(bits >> 1), row: evenBits(bits), level: maxLevel}.corners()
	return Point{
		Longitude: min((southWest.Longitude+northEast.Longitude)/2, maxLongitude),
		Latitude:  min((southWest.Latitude+northEast.Latitude)/2, maxLatitude),
	}
}

// Geohash returns the standard name of the point's cell, on a grid that reaches
// the poles. The last character is always "0", as a score has no bits for it.
func (p Point) Geohash() (name [11]byte) {
	const alphabet = "0123456789bcdefghjkmnpqrstuvwxyz"
	bits := cell{column: slot(p.Longitude, maxLongitude, maxLevel), row: slot(p.Latitude, 90, maxLevel)}.interleaved()
	for i := range 10 {
		name[i] = alphabet[bits>>(2*maxLevel-5*(i+1))%32]
	}
	name[10] = alphabet[0]
	return name
}

// cell is a square of the grid that has 2^level columns and rows. A point on the
// map's very eastern or northern edge lies in a column or row just beyond those.
type cell struct {
	column, row uint64
	level       int
}

func cellOf(p Point, level int) cell {
	return cell{slot(p.Longitude, maxLongitude, level), slot(p.Latitude, maxLatitude, level), level}
}

func (c cell) corners() (southWest, northEast Point) {
	return Point{edge(c.column, maxLongitude, c.level), edge(c.row, maxLatitude, c.level)},
		Point{edge(c.column+1, maxLongitude, c.level), edge(c.row+1, maxLatitude, c.level)}
}

// slot cuts the degrees within ±limit into 2^level slots, and edge is where one begins.
func slot(degrees, limit float64, level int) uint64 {
	return uint64((degrees + limit) / (2 * limit) * float64(uint64(1)<<level))
}

func edge(slot uint64, limit float64, level int) float64 {
	return float64(float64(slot)/float64(uint64(1)<<level)*(2*limit)) - limit
}

// moved returns a neighbour, going round the map on either axis.
func (c cell) moved(east, north int) cell {
	if east != 0 {
		c.column = (c.column + uint64(east)) % (1 << c.level)
	}
	if north != 0 {
		c.row = (c.row + uint64(north)) % (1 << c.level)
	}
	return c
}

func (c cell) interleaved() uint64 { return spaced(c.column)<<1 | spaced(c.row) }

// stripes[i] is runs of 2^i ones and as many zeros, in turn.
var stripes = [...]uint64{
	0x5555555555555555, 0x3333333333333333, 0x0f0f0f0f0f0f0f0f, 0x00ff00ff00ff00ff, 0x0000ffff0000ffff, 0x00000000ffffffff,
}

// spaced moves bit i of x to bit 2i, and evenBits moves it back.
func spaced(x uint64) uint64 {
	for i := 4; i >= 0; i-- {
		x = (x | x<<(1<<i)) & stripes[i]
	}
	return x
}

func evenBits(x uint64) uint64 {
	x &= stripes[0]
	for i := range 5 {
		x = (x | x>>(1<<i)) & stripes[i+1]
	}
	return x
}
