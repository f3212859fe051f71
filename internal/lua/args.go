package lua

import "fmt"

// HasArg reports whether argument n was given and is not nil.
func (l *State) HasArg(n int) bool { return !l.Arg(n).IsNil() }

// CheckAny returns argument n, which may be nil but must have been given.
func (l *State) CheckAny(n int) Value {
	if n > l.Top() {
		l.ArgError(n, "value expected")
	}
	return l.Arg(n)
}

// CheckTable returns argument n, which must be a table.
func (l *State) CheckTable(n int) *Table {
	t := l.Arg(n).Table()
	if t == nil {
		l.TypeError(n, "table")
	}
	return t
}

// CheckFunction returns argument n, which must be a function.
func (l *State) CheckFunction(n int) *Function {
	f := l.Arg(n).Function()
	if f == nil {
		l.TypeError(n, "function")
	}
	return f
}

// CheckString returns argument n, which must be a string or a number. A number
// is replaced on the stack by its text.
func (l *State) CheckString(n int) string {
	v := l.Arg(n)
	if v.IsString() {
		return v.text()
	}
	if !v.IsNumber() {
		l.TypeError(n, "string")
	}
	v = l.numberText(v.Float())
	l.SetArg(n, v)
	return v.text()
}

// CheckNumber returns argument n, which must be a number or a numeric string.
func (l *State) CheckNumber(n int) float64 {
	f, ok := l.ToNumber(l.Arg(n))
	if !ok {
		l.TypeError(n, "number")
	}
	return f
}

// CheckInteger is CheckNumber truncated to 64 bits, as by luaL_checkinteger.
func (l *State) CheckInteger(n int) int { return int(Truncate(l.CheckNumber(n))) }

// CheckInt is CheckInteger wrapped to 32 bits, as by luaL_checkint.
func (l *State) CheckInt(n int) int { return int(int32(l.CheckInteger(n))) }

// OptString is CheckString with a default for an argument that is nil or absent.
func (l *State) OptString(n int, otherwise string) string {
	if !l.HasArg(n) {
		return otherwise
	}
	return l.CheckString(n)
}

// OptNumber is CheckNumber with a default.
func (l *State) OptNumber(n int, otherwise float64) float64 {
	if !l.HasArg(n) {
		return otherwise
	}
	return l.CheckNumber(n)
}

// OptInteger is CheckInteger with a default.
func (l *State) OptInteger(n, otherwise int) int {
	if !l.HasArg(n) {
		return otherwise
	}
	return l.CheckInteger(n)
}

// OptInt is CheckInt with a default.
func (l *State) OptInt(n, otherwise int) int { return int(int32(l.OptInteger(n, otherwise))) }

// ArgError raises "bad argument #n to 'f' (problem)", naming the running
// function as its caller did.
func (l *State) ArgError(n int, problem string) {
	name, isMethod := l.calledAs()
	if isMethod {
		if n--; n == 0 {
			l.Errorf("calling '%s' on bad self (%s)", name, problem)
		}
	}
	l.Errorf("bad argument #%d to '%s' (%s)", n, name, problem)
}

// TypeError raises the ArgError "wanted expected, got type".
func (l *State) TypeError(n int, wanted string) {
	got := "no value"
	if n <= l.Top() {
		got = l.Arg(n).Type().String()
	}
	l.ArgError(n, fmt.Sprintf("%s expected, got %s", wanted, got))
}

// ToNumber converts a number or a numeric string.
func (l *State) ToNumber(v Value) (float64, bool) {
	if v.IsNumber() {
		return v.Float(), true
	}
	l.work -= len(v.Text())
	return ParseNumber(v.Text())
}
