package lualib

import (
	"slices"

	"redoubt/internal/lua"
)

func newTableLibrary(l *lua.State) *lua.Table {
	return newLibrary(l, []function{
		{"concat", tableConcat}, {"foreach", tableForeach}, {"foreachi", tableForeachi}, {"getn", tableGetn},
		{"maxn", tableMaxn}, {"insert", tableInsert}, {"remove", tableRemove}, {"setn", tableSetn}, {"sort", tableSort},
	})
}

func tableConcat(l *lua.State) int {
	separator := l.OptString(2, "")
	t := l.CheckTable(1)
	first, last := l.OptInt(3, 1), l.OptInt(4, t.Len())
	b := l.NewBuilder()
	for i := first; i <= last; i++ {
		l.Work(2)
		if i > first {
			b.AddString(separator)
		}
		if v := t.GetInt(i); !addText(&b, v) {
			l.Errorf("invalid value (%s) at index %d in table for 'concat'", v.Type(), i)
		}
	}
	return l.Return(b.Value())
}

func tableInsert(l *lua.State) int {
	t := l.CheckTable(1)
	end := t.Len() + 1
	switch l.Top() {
	case 2:
		t.SetInt(end, l.Arg(2))
	case 3:
		position := l.CheckInt(2)
		for i := end; i > position; i-- {
			l.Work(1)
			t.SetInt(i, t.GetInt(i-1))
		}
		t.SetInt(position, l.Arg(3))
	default:
		l.Errorf("wrong number of arguments to 'insert'")
	}
	return 0
}

func tableRemove(l *lua.State) int {
	t := l.CheckTable(1)
	last := t.Len()
	position := l.OptInt(2, last)
	if position < 1 || position > last {
		return 0
	}
	l.Push(t.GetInt(position))
	for i := position; i < last; i++ {
		l.Work(1)
		t.SetInt(i, t.GetInt(i+1))
	}
	t.SetInt(last, lua.Nil)
	return 1
}

func tableGetn(l *lua.State) int { return l.Return(lua.Int(l.CheckTable(1).Len())) }

func tableSetn(l *lua.State) int {
	l.CheckTable(1)
	l.Errorf("'setn' is obsolete")
	return 0
}

func tableMaxn(l *lua.State) int {
	greatest := 0.0
	for key := range l.CheckTable(1).All() {
		l.Work(1)
		if key.IsNumber() && key.Float() > greatest {
			greatest = key.Float()
		}
	}
	return l.Return(lua.Number(greatest))
}

func tableForeach(l *lua.State) int {
	t, visit := l.CheckTable(1), l.CheckFunction(2).Value()
	for key, v := range t.All() {
		l.Work(1)
		if result := l.Call1(visit, key, v); !result.IsNil() {
			return l.Return(result)
		}
	}
	return 0
}

func tableForeachi(l *lua.State) int {
	t, visit := l.CheckTable(1), l.CheckFunction(2).Value()
	for i := range t.Len() {
		l.Work(1)
		if result := l.Call1(visit, lua.Int(i+1), t.GetInt(i+1)); !result.IsNil() {
			return l.Return(result)
		}
	}
	return 0
}

// gather replaces the last count values on the stack by a table of them. It has
// the layout that assigning them one by one gives, on which # and pairs depend;
// without nils that is known, and the table need not grow.
func gather(l *lua.State, count int) {
	base, size := l.Top()-count, 0
	if !slices.ContainsFunc(l.Args()[base:], lua.Value.IsNil) {
		size = lua.GrownSize(count)
	}
	t := l.NewTable(size, 0)
	l.Push(t.Value())
	for i := 1; i <= count; i++ {
		l.Work(1)
		t.SetInt(i, l.Arg(base+i))
	}
	l.SetArg(base+1, t.Value())
	l.SetTop(base + 1)
}

// storePair moves a key and a value from the stack into t.
func storePair(l *lua.State, t *lua.Table) {
	top := l.Top()
	t.Set(l.Arg(top-1), l.Arg(top))
	l.SetTop(top - 2)
}
