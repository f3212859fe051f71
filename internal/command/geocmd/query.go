package geocmd

import (
	"redoubt/internal/command"
	"redoubt/internal/numeric"
	"redoubt/internal/types/geo"
	"redoubt/internal/types/zset"
)

// spelling is how a command says which area to search.
type spelling uint8

const (
	byKeywords spelling = iota
	aroundPoint
	aroundMember
)

type order int

const (
	farthestFirst order = iota - 1
	asFound
	nearestFirst
)

type query struct {
	spelling spelling
	mayStore bool
	places   *zset.SortedSet

	area                                   geo.Area
	unitMeters                             float64
	fromMember, fromPoint, byRadius, byBox bool

	order    order
	count    int64 // zero for all
	takesAny bool  // the first that are found, rather than the best

	withDistance, withScore, withPoint bool

	stores, storesDistance bool
	destination            []byte
}

// parse also finds the source, since Redis checks its type first, and a member as soon as it is named.
func (q *query) parse(c *command.Context) (err error) {
	args := c.Args[1:]
	if q.mayStore = c.Spec.Flags&command.Write != 0; q.mayStore && q.spelling == byKeywords {
		q.stores, q.destination, args = true, args[0], args[1:]
	}
	if q.places, err = command.Read[zset.SortedSet](c, args[0]); err != nil {
		return err
	}
	for args, err = q.parseFixed(args[1:]); err == nil && len(args) > 0; {
		var operands int
		operands, err = q.parseOption(args[0], args[1:])
		args = args[1+operands:]
	}
	if err != nil {
		return err
	}
	if q.count > 0 && !q.takesAny && q.order == asFound {
		q.order = nearestFirst
	}
	return q.check(c.Args[0])
}

func (q *query) parseFixed(args [][]byte) (options [][]byte, err error) {
	switch q.spelling {
	case aroundPoint:
		if q.area.Center, err = parsePoint(args); err == nil {
			err = q.parseRadius(args[2:])
		}
		return args[4:], err
	case aroundMember:
		if err = q.centerOn(args[0]); err == nil && q.places.Len() > 0 {
			err = q.parseRadius(args[1:])
		}
		return args[3:], err
	}
	return args, nil
}

// parseOption returns how many of the arguments after a keyword belong to it.
func (q *query) parseOption(keyword []byte, rest [][]byte) (operands int, err error) {
	is := func(name string, needs int) bool {
		if len(rest) < needs || !command.Is(keyword, name) {
			return false
		}
		operands = needs
		return true
	}
	switch isSearch := q.spelling == byKeywords; {
	case is("withdist", 0):
		q.withDistance = true
	case is("withhash", 0):
		q.withScore = true
	case is("withcoord", 0):
		q.withPoint = true
	case is("asc", 0):
		q.order = nearestFirst
	case is("desc", 0):
		q.order = farthestFirst
	case is("any", 0):
		q.takesAny = true
	case is("count", 1):
		if q.count, err = command.Int(rest[0]); err == nil && q.count <= 0 {
			err = command.Error("ERR COUNT must be > 0")
		}
	case !isSearch && q.mayStore && (is("store", 1) || is("storedist", 1)):
		q.stores, q.destination, q.storesDistance = true, rest[0], command.Is(keyword, "storedist")
	case !isSearch:
		err = command.ErrSyntax
	case q.mayStore && is("storedist", 0):
		q.storesDistance = true
	case !q.fromPoint && is("frommember", 1):
		q.fromMember, err = true, q.centerOn(rest[0])
	case !q.fromMember && is("fromlonlat", 2):
		q.fromPoint = true
		q.area.Center, err = parsePoint(rest)
	case !q.byBox && is("byradius", 2):
		q.byRadius, err = true, q.parseRadius(rest)
	case !q.byRadius && is("bybox", 3):
		q.byBox, err = true, q.parseBox(rest)
	default:
		err = command.ErrSyntax
	}
	return operands, err
}

func (q *query) centerOn(member []byte) error {
	score, found := q.places.Score(member)
	if !found && q.places.Len() > 0 {
		return command.Error("ERR could not decode requested zset member")
	}
	q.area.Center = geo.PointOf(score)
	return nil
}

func (q *query) parseRadius(args [][]byte) (err error) {
	radius, ok := numeric.ParseFloat(args[0])
	switch {
	case !ok:
		return command.Error("ERR need numeric radius")
	case radius < 0:
		return command.Error("ERR radius cannot be negative")
	}
	q.unitMeters, err = parseUnit(args[1])
	q.area.ReachEast, q.area.ReachNorth = radius*q.unitMeters, radius*q.unitMeters
	return err
}

func (q *query) parseBox(args [][]byte) (err error) {
	width, hasWidth := numeric.ParseFloat(args[0])
	height, hasHeight := numeric.ParseFloat(args[1])
	switch {
	case !hasWidth:
		return command.Error("ERR need numeric width")
	case !hasHeight:
		return command.Error("ERR need numeric height")
	case width < 0 || height < 0:
		return command.Error("ERR height or width cannot be negative")
	}
	q.unitMeters, err = parseUnit(args[2])
	q.area.IsBox, q.area.ReachEast, q.area.ReachNorth = true, width*q.unitMeters/2, height*q.unitMeters/2
	return err
}

func (q *query) check(commandName []byte) error {
	const noDetails = " is not compatible with WITHDIST, WITHHASH and WITHCOORD options"
	switch isSearch := q.spelling == byKeywords; {
	case q.stores && q.details() > 0 && isSearch:
		return command.Error("ERR GEOSEARCHSTORE" + noDetails)
	case q.stores && q.details() > 0:
		return command.Error("ERR STORE option in GEORADIUS" + noDetails)
	case isSearch && !q.fromMember && !q.fromPoint:
		return command.Errorf("ERR exactly one of FROMMEMBER or FROMLONLAT can be specified for %s", commandName)
	case isSearch && !q.byRadius && !q.byBox:
		return command.Errorf("ERR exactly one of BYRADIUS and BYBOX can be specified for %s", commandName)
	case q.takesAny && q.count == 0:
		return command.Error("ERR the ANY argument requires COUNT argument")
	}
	return nil
}

// details counts what the reply gives beside each member.
func (q *query) details() (count int) {
	for _, wanted := range [...]bool{q.withDistance, q.withScore, q.withPoint} {
		if wanted {
			count++
		}
	}
	return count
}
