package script

import (
	"testing"
	"time"

	cmd "redoubt/internal/command"
	"redoubt/internal/rdb"
)

func TestReplayHasNoLimits(t *testing.T) {
	large := libraryOf("large", "local s = ('x'):rep(2e7)", "return #s")
	r := newRig(t)
	r.expect("-OOM not enough memory", "function", "load", large)
	r.context.Caller = nil
	r.expect("$5 large", "function", "load", large)
	r.expect("+OK", "function", "restore", string(rdb.AppendLibrariesPayload(nil, r.Libraries())), "replace")
	r.expect("-ERR a log must hold a script's effects", "fcall", "large", "0")

	overdue := loading{deadline: time.Now().Add(-time.Hour)}
	if err := overdue.tick(); err != nil {
		t.Errorf("a replayed library got %v", err)
	}
}

func TestRestoreHasATimeLimit(t *testing.T) {
	payload := rdb.AppendLibrariesPayload(nil, request(libraryOf("first", "", ""), libraryOf("endless", "while true do end", "")))
	r := newRig(t)
	r.expect("-"+errLoadTimeout.Error(), "function", "restore", string(payload))
	r.expect("*0", "function", "list")
}

func TestWhatIsNotInUseHoldsNoMemory(t *testing.T) {
	const ballast = "local s = ('x'):rep(1e6)"
	large := func(name string) string { return libraryOf(name, ballast, "return s") }
	dumpOf := func(codes ...string) string { return string(rdb.AppendLibrariesPayload(nil, request(codes...))) }
	r := newRig(t)
	for _, step := range []struct {
		reply     string
		megabytes int64
		words     []string
	}{
		{"$1 a", 1, []string{"load", large("a")}},
		{"$1 a", 1, []string{"load", "replace", large("a")}},
		{"-ERR Error registering", 1, []string{"load", large("b") + " error()"}},
		{"-ERR Function A already", 1, []string{"load", large("A")}},
		{"-ERR Library a already", 1, []string{"restore", dumpOf(large("b"), large("a"))}},
		{"-ERR Library 'b' already", 1, []string{"restore", dumpOf(large("b"), large("b"))}},
		{"-ERR Function B already", 1, []string{"restore", dumpOf(large("b"), large("B"))}},
		{"+OK", 2, []string{"restore", dumpOf(large("b"), large("a")), "replace"}},
		{"+OK", 1, []string{"restore", dumpOf(large("b")), "flush"}},
		{"+OK", 0, []string{"delete", "b"}},
	} {
		r.expect(step.reply, append([]string{"function"}, step.words...)...)
		if u := r.Usage(); u.FunctionLuaBytes/1e6 != step.megabytes || int64(u.Functions) != step.megabytes {
			t.Errorf("after %.60q: %+v", step.words, u)
		}
	}
}

func TestAGreedyLibraryCanBeDeleted(t *testing.T) {
	r := newRig(t)
	r.do("function", "load", libraryOf("greedy", "local kept = {}", "while true do kept[#kept + 1] = ('x'):rep(1e5) end"))
	r.do("function", "load", libraryOf("modest", "", "return #('x'):rep(4e6)"))
	const explained = "-OOM not enough memory for the script: script-max-memory allows 16777216 bytes, of which the libraries hold 1"
	r.expect(explained, "fcall", "greedy", "0")
	r.expect(explained, "fcall", "modest", "0")
	r.expect(":4000000", "eval", "return #('x'):rep(4e6)", "0")
	r.expect("+OK", "function", "delete", "greedy")
	r.expect(":4000000", "fcall", "modest", "0")
}

func TestAddLibraryCopiesItsCode(t *testing.T) {
	r, text := newRig(t), libraryOf("f", "", "return 'kept'")
	code := []byte(text)
	if err := r.AddLibrary(code); err != nil {
		t.Fatal(err)
	}
	if clear(code); string(r.Libraries()[0]) != text {
		t.Errorf("the code is %q", r.Libraries()[0])
	}
	r.expect("$4 kept", "fcall", "f", "0")
}

// The first half is for the race detector.
func TestFlagsAreReadWithoutTheKeysLocks(t *testing.T) {
	const script = "#!lua flags=allow-oom\nreturn 1"
	r, done := newRig(t), make(chan struct{})
	requests := [][][]byte{request("eval", script, "0"), request("evalsha", shaOf([]byte(script)), "0"), request("fcall", "F", "0")}
	flagsFor := func(args [][]byte) cmd.Flags {
		return r.table.Resolve(args).FlagsFor(args) & (cmd.Write | cmd.DenyOOM | cmd.Stale | cmd.MayReplicate)
	}
	go func() {
		defer close(done)
		for i := range 3000 {
			flagsFor(requests[i%3])
		}
	}()
	for range 20 {
		r.do("script", "flush")
		r.do("function", "flush")
		r.do("eval", script, "0")
		r.do("function", "load", libraryOf("f", "", ""))
	}
	<-done
	for i, want := range []cmd.Flags{cmd.Write, cmd.Write, cmd.Write | cmd.DenyOOM} {
		if got := flagsFor(requests[i]); got != want {
			t.Errorf("%s has the flags %v", requests[i][0], got.Names())
		}
	}
}
