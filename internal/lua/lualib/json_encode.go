package lualib

import (
	"fmt"
	"math"
	"strconv"

	"redoubt/internal/lua"
	"redoubt/internal/lua/lualib/printf"
)

var jsonEscapes = func() [256]string {
	escapes := [256]string{'\b': `\b`, '\t': `\t`, '\n': `\n`, '\f': `\f`, '\r': `\r`, '"': `\"`, '/': `\/`, '\\': `\\`}
	for c := range escapes {
		if escapes[c] == "" && (c < ' ' || c == 0x7f) {
			escapes[c] = fmt.Sprintf(`\u%04x`, c)
		}
	}
	return escapes
}()

type jsonEncoder struct {
	*jsonSettings
	l   *lua.State
	out lua.Builder
}

// nesting is how deep an encoder or decoder is: in tables, and in the slots that
// Redis's would have taken on Lua's stack, which limit it when no setting does.
type nesting struct{ tables, slots int }

func (n nesting) inside(slots int) nesting { return nesting{n.tables + 1, n.slots + slots} }

func (s *jsonSettings) encode(l *lua.State) int {
	checkOneArgument(l)
	e := jsonEncoder{s, l, l.NewBuilder()}
	e.value(l.Arg(1), nesting{1, 1})
	return l.Return(e.out.Value())
}

func (e *jsonEncoder) refuse(v lua.Value, reason string) {
	e.l.Errorf("Cannot serialise %s: %s", v.Type(), reason)
}

func (e *jsonEncoder) value(v lua.Value, depth nesting) {
	e.l.Work(4)
	switch v.Type() {
	case lua.TypeString:
		addQuoted(e.l, &e.out, v.Text(), &jsonEscapes)
	case lua.TypeNumber:
		e.number(v)
	case lua.TypeTable:
		e.table(v.Table(), depth)
	case lua.TypeBoolean:
		e.out.AddString(strconv.FormatBool(v.Truthy()))
	default:
		if !v.IsNil() && !lua.RawEqual(v, jsonNull) {
			e.refuse(v, "type not supported")
		}
		e.out.AddString("null")
	}
}

func (e *jsonEncoder) number(v lua.Value) {
	f := v.Float()
	invalid := math.IsNaN(f) || math.IsInf(f, 0)
	switch {
	case invalid && e.encodeInvalid == off:
		e.refuse(v, "must not be NaN or Inf")
	case invalid && e.encodeInvalid == asNull:
		e.out.AddString("null")
	case math.IsNaN(f):
		e.out.AddString("nan")
	case e.precision == maxJSONPrecision:
		e.out.AddNumber(f)
	default:
		e.out.AddBytes(printf.Spec{Verb: 'g', Precision: e.precision}.AppendFloat(nil, f))
	}
}

func (e *jsonEncoder) table(t *lua.Table, depth nesting) {
	if depth.tables > e.encodeDepth || depth.slots+3 > lua.MaxNativeSlots {
		e.l.Errorf("Cannot serialise, excessive nesting (%d)", depth.tables)
	}
	length := e.arrayLength(t)
	if length <= 0 {
		e.object(t, depth)
		return
	}
	e.out.AddByte('[')
	for i := 1; i <= length; i++ {
		if i > 1 {
			e.out.AddByte(',')
		}
		e.value(t.GetInt(i), depth.inside(1))
	}
	e.out.AddByte(']')
}

// arrayLength is not positive for a table that is to be an object. An index
// beyond C's int turns negative, which is why Redis takes timestamps for keys.
func (e *jsonEncoder) arrayLength(t *lua.Table) int {
	last, count := 0, 0
	for key := range t.All() {
		e.l.Work(1)
		index := key.Float()
		if !key.IsNumber() || index < 1 || index != math.Floor(index) {
			return 0
		}
		if count++; index > float64(last) {
			last = toInt(index)
		}
	}
	if e.sparseRatio == 0 || last <= count*e.sparseRatio || last <= e.sparseSafe {
		return last
	}
	if e.sparseAsObject == off {
		e.refuse(t.Value(), "excessively sparse array")
	}
	return 0
}

func (e *jsonEncoder) object(t *lua.Table, depth nesting) {
	e.out.AddByte('{')
	empty := e.out.Len()
	for key, v := range t.All() {
		if e.out.Len() > empty {
			e.out.AddByte(',')
		}
		switch {
		case key.IsString():
			addQuoted(e.l, &e.out, key.Text(), &jsonEscapes)
		case key.IsNumber():
			e.out.AddByte('"')
			e.number(key)
			e.out.AddByte('"')
		default:
			e.refuse(key, "table key must be a number or string")
		}
		e.out.AddByte(':')
		e.value(v, depth.inside(2))
	}
	e.out.AddByte('}')
}
