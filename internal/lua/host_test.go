package lua_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"redoubt/internal/lua"
	"redoubt/test/harness"
)

func TestForeignPanicsPassThrough(t *testing.T) {
	l := lua.NewState()
	l.Globals().Register("bug", func(*lua.State) int { panic("a bug") })
	defer func() {
		if got := recover(); got != "a bug" {
			t.Errorf("recovered %v", got)
		}
		expectUsable(t, l)
	}()
	_, _ = run(t, l, `pcall(coroutine.wrap(function() xpcall(bug, type) end))`)
}

func TestHandlerSeesTheCallsThatFailed(t *testing.T) {
	l := lua.NewState()
	var frames []lua.FrameInfo
	handler := l.NewFunction(func(l *lua.State) int {
		for info, ok := l.Frame(1); ok; info, ok = l.Frame(len(frames) + 1) {
			frames = append(frames, info)
		}
		return l.Return(l.NewString("handled " + l.CheckString(1)))
	})
	l.Push(load(t, l, "local function f()\nerror('m')\nend\nlocal function g() return f() end\ng()"))
	err := l.PCall(0, 0, handler.Value())
	want := []lua.FrameInfo{{"=[C]", -1, true}, {"=t", 2, false}, {"=(tail call)", -1, false}, {"=t", 5, false}}
	if fmt.Sprint(err) != "handled t:2: m" || !slices.Equal(frames, want) {
		t.Errorf("got %v with %v", err, frames)
	}
}

func TestReadOnlyTablesRefuseEveryWrite(t *testing.T) {
	const refusal = "Attempt to modify a readonly table"
	l := lua.NewState()
	v, err := run(t, l, `t = {1, a = 1} return t`)
	harness.Check(t, err)
	v.Table().SetReadOnly(true)
	l.Globals().SetReadOnly(true)
	for source, where := range map[string]string{
		`t[1] = 2`: "t:1: ", `t.a = 2`: "t:1: ", `t.b = nil`: "t:1: ", `t = 2`: "t:1: ",
		`setmetatable({}, {__newindex = t}).a = 2`: "t:1: ",
		`rawset(t, 1, 2)`:                          "", `setmetatable(t, {})`: "",
	} {
		if _, err := run(t, l, source); fmt.Sprint(err) != where+refusal {
			t.Errorf("%s: %v", source, err)
		}
	}
	if err := l.Protect(func() { v.Table().SetInt(1, lua.Nil) }); fmt.Sprint(err) != refusal {
		t.Errorf("SetInt: %v", err)
	}
}

func TestBuildersCountUntilTheyEnd(t *testing.T) {
	l := lua.NewState()
	l.SetMemoryLimit(memoryLimit)
	before, half := l.MemoryInUse(), strings.Repeat("x", memoryLimit/2)
	err := l.Protect(func() {
		for range 2 {
			b := l.NewBuilder()
			b.AddString(half)
		}
	})
	if fmt.Sprint(err) != "not enough memory" {
		t.Errorf("two at once: %v", err)
	}
	harness.Check(t, l.Protect(func() {
		for range 5 {
			b := l.NewBuilder()
			b.AddNumber(1.5)
			b.AddString(half)
			if got := b.Value().Text(); got != "1.5"+half {
				t.Errorf("built %d bytes", len(got))
			}
		}
	}))
	if after := l.MemoryInUse(); after != before {
		t.Errorf("%d bytes in use, from %d", after, before)
	}
}
