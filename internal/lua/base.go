package lua

import (
	"errors"
	"strings"
)

func (l *State) openBase() {
	g := l.globals
	g.SetString("_G", g.Value())
	g.SetString("_VERSION", String("Lua 5.1"))
	for _, f := range []struct {
		name   string
		native Native
	}{
		{"assert", baseAssert}, {"collectgarbage", baseCollectGarbage}, {"error", baseError},
		{"gcinfo", baseGCInfo}, {"getmetatable", baseGetMetatable},
		{"load", baseLoad}, {"loadstring", baseLoadString}, {"pcall", basePCall},
		{"rawequal", baseRawEqual}, {"rawget", baseRawGet}, {"rawset", baseRawSet}, {"select", baseSelect},
		{"setmetatable", baseSetMetatable}, {"tonumber", baseToNumber},
		{"tostring", baseToString}, {"type", baseType}, {"unpack", baseUnpack}, {"xpcall", baseXPCall},
	} {
		g.Register(f.name, f.native)
	}
	g.SetString("next", l.newIterator(baseNext, everyKey))
	g.Register("pairs", loopStarter(l.newIterator(baseNext, everyKey), Nil))
	g.Register("ipairs", loopStarter(l.newIterator(baseNextItem, everyItem), Int(0)))
}

func (l *State) newIterator(native Native, kind iteration) Value {
	f := l.NewFunction(native)
	f.iterates = kind
	return f.Value()
}

// loopStarter makes pairs or ipairs.
func loopStarter(iterator, control Value) Native {
	return func(l *State) int {
		t := l.CheckTable(1)
		l.Push(iterator)
		l.Push(t.Value())
		l.Push(control)
		return 3
	}
}

func baseNext(l *State) int {
	t := l.CheckTable(1)
	cursor, ok := t.cursorAfter(l.Arg(2))
	if !ok {
		l.runError("invalid key to 'next'")
	}
	key, v, _ := t.Next(cursor)
	if l.Push(key); key.IsNil() {
		return 1
	}
	return 1 + l.Return(v)
}

func baseNextItem(l *State) int {
	previous := l.CheckInt(2)
	key, v := l.CheckTable(1).nextItem(previous)
	if key.IsNil() {
		return 0
	}
	l.Push(key)
	return 1 + l.Return(v)
}

func baseAssert(l *State) int {
	if !l.CheckAny(1).Truthy() {
		l.raiseAt(1, BeforeZero(l.OptString(2, "assertion failed!")))
	}
	return l.Top()
}

func baseError(l *State) int {
	l.raiseWithPosition(l.Arg(1), l.OptInt(2, 1))
	return 0
}

// raiseWithPosition raises v, after the position of a level if v is a string or a number.
func (l *State) raiseWithPosition(v Value, level int) {
	if message, ok := v.ToText(); ok && level > 0 {
		l.raiseAt(level, message)
	}
	l.Raise(v)
}

func basePCall(l *State) int {
	l.CheckAny(1)
	l.insert(l.base, Nil)
	return l.reportOutcome(l.PCall(l.Top()-2, MultipleResults, Nil))
}

func baseXPCall(l *State) int {
	f, handler := l.Arg(1), l.CheckAny(2)
	if handler.IsNil() {
		handler = Bool(false) // to PCall, Nil would mean none rather than a bad one
	}
	l.SetTop(0)
	l.Push(handler)
	l.Push(f)
	return l.reportOutcome(l.PCall(0, MultipleResults, handler))
}

// reportOutcome returns the results of a protected call, after a slot kept for its status.
func (l *State) reportOutcome(err error) int {
	l.SetArg(1, Bool(err == nil))
	if failure, ok := errors.AsType[*Error](err); ok {
		l.Push(failure.Value)
	}
	return l.Top()
}

func baseSelect(l *State) int {
	top := l.Top()
	if strings.HasPrefix(l.Arg(1).Text(), "#") {
		return l.Return(Int(top - 1))
	}
	skipped := l.CheckInt(1)
	if skipped < 0 {
		skipped += top
	}
	if skipped < 1 {
		l.ArgError(1, "index out of range")
	}
	return max(top-skipped, 0)
}

func baseUnpack(l *State) int {
	t := l.CheckTable(1)
	first := l.OptInt(2, 1)
	count := max(l.OptInt(3, t.Len())-first+1, 0)
	if !l.HasRoom(count) {
		l.Errorf("too many results to unpack")
	}
	l.reserve(l.top + count)
	for i := range count {
		l.Work(1)
		l.Push(t.GetInt(first + i))
	}
	return count
}

func baseType(l *State) int { return l.Return(String(l.CheckAny(1).Type().String())) }

func baseToString(l *State) int { return l.Return(l.ToString(l.CheckAny(1))) }

func baseToNumber(l *State) int {
	var f float64
	var ok bool
	if base := l.OptInt(2, 10); base == 10 {
		f, ok = l.ToNumber(l.CheckAny(1))
	} else {
		digits := l.CheckString(1)
		if base < 2 || base > 36 {
			l.ArgError(2, "base out of range")
		}
		l.Work(len(digits))
		f, ok = parseInBase(digits, base)
	}
	if !ok {
		return l.Return(Nil)
	}
	return l.Return(Number(f))
}

func baseRawEqual(l *State) int { return l.Return(Bool(l.rawEqual(l.CheckAny(1), l.CheckAny(2)))) }

func baseRawGet(l *State) int { return l.Return(l.CheckTable(1).Get(l.CheckAny(2))) }

func baseRawSet(l *State) int {
	l.CheckTable(1).Set(l.CheckAny(2), l.CheckAny(3))
	return l.Return(l.Arg(1))
}

func baseGetMetatable(l *State) int {
	meta := l.Metatable(l.CheckAny(1))
	if disguise := meta.handlerFor(eventMetatable); meta == nil || !disguise.IsNil() {
		return l.Return(disguise)
	}
	return l.Return(meta.Value())
}

func baseSetMetatable(l *State) int {
	t, meta := l.CheckTable(1), l.Arg(2).Table()
	if l.Top() < 2 || meta == nil && l.HasArg(2) {
		l.ArgError(2, "nil or table expected")
	}
	if !t.meta.handlerFor(eventMetatable).IsNil() {
		l.Errorf("cannot change a protected metatable")
	}
	t.SetMetatable(meta)
	return l.Return(t.Value())
}

func baseGCInfo(l *State) int { return l.Return(Int(l.MemoryInUse() / 1024)) }

// baseCollectGarbage leaves collecting to Go. The options that would steer a
// collector change nothing, and answer as if Lua's defaults were still set.
func baseCollectGarbage(l *State) int {
	const defaultPercent = 200
	var result Value
	switch option := l.OptString(1, "collect"); option {
	case "count":
		result = Number(float64(l.MemoryInUse()) / 1024)
	case "collect", "stop", "restart":
		result = Int(0)
	case "step":
		result = Bool(true)
	case "setpause", "setstepmul":
		result = Int(defaultPercent)
	default:
		l.ArgError(1, "invalid option '"+option+"'")
	}
	l.OptInt(2, 0)
	return l.Return(result)
}
