package lualib

import "redoubt/internal/lua"

// jsonDecoder looks one token ahead. It builds values on Lua's stack, where they
// count as memory in use.
type jsonDecoder struct {
	jsonScanner
	maxDepth int
}

func (s *jsonSettings) decode(l *lua.State) int {
	checkOneArgument(l)
	text := l.CheckString(1)
	if len(text) >= 2 && (text[0] == 0 || text[1] == 0) {
		l.Errorf("JSON parser does not support UTF-16 or UTF-32")
	}
	l.Work(len(text) / lua.BytesPerWork)
	d := jsonDecoder{jsonScanner{l: l, text: lua.BeforeZero(text), strict: s.decodeInvalid == off}, s.decodeDepth}
	d.scan()
	d.value(nesting{1, 1})
	d.expect(endToken, "the end")
	return 1
}

func (d *jsonDecoder) expect(wanted jsonToken, description string) {
	if d.token != wanted {
		d.unexpected(description)
	}
}

func (d *jsonDecoder) unexpected(wanted string) {
	d.l.Errorf("Expected %s but found %s at character %d", wanted, jsonTokenNames[d.token], d.start+1)
}

// value pushes the value that begins with the current token, and scans past it.
func (d *jsonDecoder) value(depth nesting) {
	switch d.token {
	case stringToken, numberToken, booleanToken, nullToken:
		d.l.Push(d.scalar)
	case arrayBegin:
		d.enter(depth, 2)
		d.array(depth)
	case objectBegin:
		d.enter(depth, 3)
		d.object(depth)
	default:
		d.unexpected("value")
	}
	d.scan()
}

func (d *jsonDecoder) enter(depth nesting, slots int) {
	if depth.tables > d.maxDepth || depth.slots+slots > lua.MaxNativeSlots {
		d.l.Errorf("Found too many nested data structures (%d) at character %d", depth.tables, d.at)
	}
	d.scan()
}

// continues scans past a comma, or stops at the token that ends a table.
func (d *jsonDecoder) continues(end jsonToken, description string) bool {
	if d.token == end {
		return false
	}
	d.expect(commaToken, description)
	d.scan()
	return true
}

func (d *jsonDecoder) array(depth nesting) {
	count := 0
	for more := d.token != arrayEnd; more; more = d.continues(arrayEnd, "comma or array end") {
		d.value(depth.inside(1))
		count++
	}
	gather(d.l, count)
}

// object lets the table grow key by key, since the order of pairs depends on it.
func (d *jsonDecoder) object(depth nesting) {
	t := d.l.NewTable(0, 0)
	d.l.Push(t.Value())
	for more := d.token != objectEnd; more; more = d.continues(objectEnd, "comma or object end") {
		d.expect(stringToken, "object key string")
		d.value(depth)
		d.expect(colonToken, "colon")
		d.scan()
		d.value(depth.inside(2))
		storePair(d.l, t)
	}
}
