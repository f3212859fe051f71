package script

import (
	"math"
	"time"

	"redoubt/internal/lua"
	"redoubt/internal/lua/lualib"
)

const (
	workTime    = 4 * time.Nanosecond // of one of the interpreter's units, roughly
	workPerTick = int(time.Millisecond / workTime)
)

// interpreter is a Lua state that is sealed, so that programs can share it.
type interpreter struct {
	*lua.State
	libraries *lualib.Libraries
	run       *run
	env       *lua.Table // where programs look for their globals
	onFailure lua.Value
	request   requestBuffer

	maxBytes     int64
	outsideBytes int64 // count towards maxBytes, although Lua cannot see them

	// Only scripts have these, which are used again since no script can keep them.
	keys, argv *lua.Table

	// Only functions have these.
	loadingGlobals *lua.Table
	loading        *loading
}

func newInterpreter(run *run) (in *interpreter, redis *lua.Table) {
	in = &interpreter{State: lua.NewState(), run: run}
	in.libraries = lualib.Open(in.State)
	in.onFailure = in.NewFunction(in.noteFailure).Value()
	in.SetHook(workPerTick, in.tick)
	globals, redis := in.Globals(), in.newRedisTable()
	globals.Register("pcall", protectedCall)
	globals.SetString("redis", redis.Value())
	in.refuseUnknownNames(globals)
	return in, redis
}

func newScriptInterpreter(run *run) *interpreter {
	in, redis := newInterpreter(run)
	addLegacyFunctions(redis)
	in.env, in.keys, in.argv = in.Globals(), in.NewTable(0, 0), in.NewTable(0, 0)
	in.env.SetString("KEYS", in.keys.Value())
	in.env.SetString("ARGV", in.argv.Value())
	in.sealGlobals()
	return in
}

// newFunctionInterpreter gives libraries an empty table as their globals. Behind
// it is next to nothing while they load, and everything when they run.
func newFunctionInterpreter(run *run) *interpreter {
	in, _ := newInterpreter(run)
	redis := in.newLoadingTable()
	in.env, in.loadingGlobals = in.NewTable(0, 0), newTagged(in.State, lua.Key("redis"), redis.Value())
	in.refuseUnknownNames(redis)
	in.refuseUnknownNames(in.loadingGlobals)
	in.env.SetMetatable(in.NewTable(0, 1))
	in.showGlobals(in.Globals())
	in.env.SetReadOnly(true)
	seal(in.loadingGlobals)
	in.sealGlobals()
	return in
}

var keyIndex = lua.Key("__index")

// showGlobals writes to a metatable that no library can reach.
func (in *interpreter) showGlobals(globals *lua.Table) {
	in.env.Metatable().Set(keyIndex, globals.Value())
}

func (in *interpreter) refuseUnknownNames(t *lua.Table) {
	t.SetMetatable(newTagged(in.State, keyIndex, in.NewFunction(raiseUnknownName).Value()))
}

func raiseUnknownName(l *lua.State) int {
	if l.Top() != 2 {
		l.Errorf("Wrong number of arguments to luaProtectedTableError")
	}
	name, isText := l.Arg(2).ToText()
	if !isText {
		l.Errorf("Second argument to luaProtectedTableError must be a string or number")
	}
	l.Errorf("Script attempted to access nonexistent global variable '%s'", lua.BeforeZero(name))
	return 0
}

func (in *interpreter) sealGlobals() {
	seal(in.Globals())
	seal(in.Metatable(lua.String("")))
}

// seal makes a table read-only, with all that can be reached from it.
func seal(t *lua.Table) {
	if t == nil || t.ReadOnly() {
		return
	}
	t.SetReadOnly(true)
	seal(t.Metatable())
	for _, v := range t.All() {
		seal(v.Table())
	}
}

func (in *interpreter) bound(maxBytes, outsideBytes int64) {
	if maxBytes != in.maxBytes || outsideBytes != in.outsideBytes {
		in.maxBytes, in.outsideBytes = maxBytes, outsideBytes
		in.SetMemoryLimit(int(min(max(maxBytes-outsideBytes, 1), math.MaxInt/4)))
	}
}

func (in *interpreter) bytesInUse() int64 {
	if in == nil {
		return 0
	}
	return int64(in.MemoryInUse())
}

func (in *interpreter) tick() error {
	switch {
	case in.loading != nil:
		return in.loading.tick()
	case !in.run.isActive(): // SCRIPT LOAD is compiling
		return nil
	}
	err := in.run.tick()
	if err != nil {
		in.noteInterruption()
	}
	return err
}

// call runs the program, and leaves its result on the stack until reset.
func (in *interpreter) call() {
	run := in.run
	err := in.Protect(func() {
		if in.Push(run.program.body.Value()); in.keys != nil {
			in.fill(in.keys, run.keys)
			in.fill(in.argv, run.args)
			return
		}
		for _, texts := range [][][]byte{run.keys, run.args} {
			t := in.NewTable(0, 0)
			in.Push(t.Value())
			in.fill(t, texts)
		}
	})
	if err == nil {
		err = in.PCall(in.Top()-1, 1, in.onFailure)
	}
	if err != nil {
		run.failure = in.explain(err)
	} else {
		run.result = in.Arg(1)
	}
}

func (in *interpreter) fill(t *lua.Table, texts [][]byte) {
	t.Reset(lua.GrownSize(len(texts)))
	for i, text := range texts {
		t.SetInt(i+1, in.NewStringFromBytes(text))
	}
}

// reset leaves nothing of a run for the next to see.
func (in *interpreter) reset() {
	if in.SetTop(0); in.keys != nil {
		in.bound(math.MaxInt64, 0) // nothing would catch an error here
		in.keys.Reset(0)
		in.argv.Reset(0)
	}
	in.libraries.Reset()
	in.request.shed()
}
