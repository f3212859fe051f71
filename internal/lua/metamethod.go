package lua

import (
	"fmt"

	"redoubt/internal/lua/syntax"
)

// event is a field of a metatable that has a meaning.
type event uint8

const (
	eventAdd event = iota // the arithmetic is in the order of its opcodes
	eventSubtract
	eventMultiply
	eventDivide
	eventModulo
	eventPower
	eventNegate
	eventIndex
	eventNewIndex
	eventCall
	eventConcat
	eventEqual
	eventLess
	eventLessEqual
	eventToString
	eventMetatable
)

var eventKeys = [...]Value{
	Key("__add"), Key("__sub"), Key("__mul"), Key("__div"), Key("__mod"), Key("__pow"), Key("__unm"),
	Key("__index"), Key("__newindex"), Key("__call"), Key("__concat"),
	Key("__eq"), Key("__lt"), Key("__le"), Key("__tostring"), Key("__metatable"),
}

// maxDelegations bounds a chain of tables linked by __index or __newindex.
const maxDelegations = 100

// Metatable returns the metatable of any value, or nil.
func (l *State) Metatable(v Value) *Table {
	switch v.Type() {
	case TypeTable:
		return v.Table().meta
	case TypeString:
		return l.stringMeta
	default:
		return nil
	}
}

func (l *State) metamethod(v Value, e event) Value { return l.Metatable(v).handlerFor(e) }

// lacks reports whether a metatable, which may be nil, is known to have nothing for e.
func (t *Table) lacks(e event) bool { return t == nil || t.missing&(1<<e) != 0 }

func (t *Table) handlerFor(e event) Value {
	if t.lacks(e) {
		return Nil
	}
	handler := t.field(eventKeys[e])
	if handler.IsNil() {
		t.missing |= 1 << e
	}
	return handler
}

// Index returns v[key], with metamethods.
func (l *State) Index(v, key Value) Value { return l.index(v, key, noSlot) }

// index is Index for a value from a slot, which an error may name.
func (l *State) index(v, key Value, slot int) Value {
	for range maxDelegations {
		t := v.Table()
		if t != nil {
			if found := t.Get(key); !found.IsNil() {
				return found
			}
		}
		switch handler := l.metamethod(v, eventIndex); {
		case handler.Function() != nil:
			return l.Call1(handler, v, key)
		case !handler.IsNil():
			v, slot = handler, noSlot
			l.Work(callWork)
		case t != nil:
			return Nil
		default:
			l.operandError("index", v, slot)
		}
	}
	l.runError("loop in gettable")
	return Nil
}

// method looks for a name in a value and in the table that is its __index. Nil
// means only that it is not there.
func (l *State) method(v, name Value) Value {
	if t := v.Table(); t != nil {
		if own := t.field(name); !own.IsNil() {
			return own
		}
	}
	if class := l.metamethod(v, eventIndex).Table(); class != nil {
		return class.field(name)
	}
	return Nil
}

// setIndex does target[key] = v, with metamethods.
func (l *State) setIndex(target, key, v Value, slot int) {
	for range maxDelegations {
		if t := target.Table(); t != nil {
			t.CheckWritable()
			// As in Lua 5.1, the key takes its place even if a handler gets the value.
			if entry := t.slotFor(key); !entry.IsNil() || t.meta.handlerFor(eventNewIndex).IsNil() {
				*entry, t.missing = v, 0
				return
			}
		}
		switch handler := l.metamethod(target, eventNewIndex); {
		case handler.Function() != nil:
			l.Call1(handler, target, key, v)
			return
		case handler.IsNil():
			l.operandError("index", target, slot)
		default:
			target, slot = handler, noSlot
			l.Work(callWork)
		}
	}
	l.runError("loop in settable")
}

// eitherMetamethod returns a's handler for an event, or else b's.
func (l *State) eitherMetamethod(a, b Value, e event) Value {
	if handler := l.metamethod(a, e); !handler.IsNil() {
		return handler
	}
	return l.metamethod(b, e)
}

// arithmetic applies an operator to values from two slots.
func (l *State) arithmetic(e event, operator syntax.Token, a, b Value, slotA, slotB int) Value {
	x, aIsNumber := l.ToNumber(a)
	y, bIsNumber := l.ToNumber(b)
	if aIsNumber && bIsNumber {
		if e == eventNegate {
			return Number(-x)
		}
		return Number(syntax.Apply(x, operator, y))
	}
	handler := l.eitherMetamethod(a, b, e)
	if handler.IsNil() {
		if aIsNumber {
			a, slotA = b, slotB
		}
		l.operandError("perform arithmetic on", a, slotA)
	}
	return l.Call1(handler, a, b)
}

// length is #v. Lua 5.1 calls __len only for full userdata.
func (l *State) length(v Value, slot int) Value {
	if t := v.Table(); t != nil {
		return Int(t.Len())
	}
	if !v.IsString() {
		l.operandError("get length of", v, slot)
	}
	return Int(len(v.text()))
}

// compareByMetamethod calls the handler for e, if a and b have the same one.
func (l *State) compareByMetamethod(a, b Value, e event) (result, ok bool) {
	handler := l.metamethod(a, e)
	if handler.IsNil() || a.Type() != b.Type() || !RawEqual(handler, l.metamethod(b, e)) {
		return false, false
	}
	return l.Call1(handler, a, b).Truthy(), true
}

// Equal is a == b, with metamethods.
func (l *State) Equal(a, b Value) bool {
	if equal := l.rawEqual(a, b); equal || a.IsString() {
		return equal
	}
	equal, _ := l.compareByMetamethod(a, b, eventEqual)
	return equal
}

// rawEqual is RawEqual with the work counted.
func (l *State) rawEqual(a, b Value) bool {
	l.work -= min(len(a.Text()), len(b.Text())) / BytesPerWork
	return RawEqual(a, b)
}

// Less is a < b, with metamethods. Strings are ordered by their bytes.
func (l *State) Less(a, b Value) bool {
	switch {
	case a.IsNumber() && b.IsNumber():
		return a.Float() < b.Float()
	case a.IsString() && b.IsString():
		l.Work(min(len(a.text()), len(b.text())) / BytesPerWork)
		return a.text() < b.text()
	}
	less, ok := l.compareByMetamethod(a, b, eventLess)
	if !ok {
		l.orderError(a, b)
	}
	return less
}

// lessOrEqual is a <= b, for values that are not both numbers.
func (l *State) lessOrEqual(a, b Value) bool {
	if a.IsString() && b.IsString() {
		return !l.Less(b, a)
	}
	if result, ok := l.compareByMetamethod(a, b, eventLessEqual); ok {
		return result
	}
	greater, ok := l.compareByMetamethod(b, a, eventLess)
	if !ok {
		l.orderError(a, b)
	}
	return !greater
}

func (l *State) orderError(a, b Value) {
	first, second := a.Type().String(), b.Type().String()
	// Lua 5.1 compares only the third letters, and so takes strings for threads.
	if first[2] == second[2] {
		l.runError(fmt.Sprintf("attempt to compare two %s values", first))
	}
	l.runError(fmt.Sprintf("attempt to compare %s with %s", first, second))
}

// ToString is tostring(v). A __tostring metamethod may return any type.
func (l *State) ToString(v Value) Value {
	if handler := l.metamethod(v, eventToString); !handler.IsNil() {
		return l.Call1(handler, v)
	}
	address := uint64(v.ref.Address())
	switch v.Type() {
	case TypeString:
		return v
	case TypeNumber:
		return l.numberText(v.Float())
	case TypeNil:
		return String("nil")
	case TypeBoolean:
		if v.Truthy() {
			return String("true")
		}
		return String("false")
	case TypeLightUserdata:
		if address = v.bits >> payloadShift; address == 0 {
			return String("userdata: (nil)")
		}
	}
	return l.NewString(fmt.Sprintf("%s: %#x", v.Type(), address))
}
