package lua

// Native is a function written in Go. It finds its arguments on the stack,
// pushes its results and returns how many there are.
type Native func(l *State) int

// Function is a Lua closure or a native function.
type Function struct{}

// NewFunction makes a native function. If its Go closure keeps Lua values
// alive, list them in retained, so that they count as memory in use.
func (l *State) NewFunction(native Native, retained ...Value) *Function { return &Function{} }

// Register does t[name] = a new native function.
func (t *Table) Register(name string, native Native) {}

// Value returns f as a Value.
func (f *Function) Value() Value { return object(f, TypeFunction) }

// SetEnv sets the table in which a Lua function finds its globals. A script can
// change its own with setfenv, so set it again before each run.
func (f *Function) SetEnv(env *Table) {}

// Chunk is compiled source. It is immutable, and any State can load it.
type Chunk struct{}

// Compile compiles source, within the State's bounds on work and memory. The
// name is as for luaL_loadbuffer: "@user_script" appears in messages as
// "user_script". A syntax error is an *Error with Lua's message.
func (l *State) Compile(source, name string) (*Chunk, error) { panic("not written yet") }

// Bytes is the memory that the chunk takes.
func (c *Chunk) Bytes() int { return 0 }

// Load makes a function that runs the chunk with env as its globals. It can be
// called any number of times, and never raises an error.
func (l *State) Load(c *Chunk, env *Table) *Function { panic("not written yet") }

// Call calls the function that was pushed before the last args values, and
// replaces them all with that many results, or with all for MultipleResults.
func (l *State) Call(args, results int) { panic("not written yet") }

// Call1 calls f and returns its first result.
func (l *State) Call1(f Value, args ...Value) Value { panic("not written yet") }

// PCall is Call, but returns an error instead of raising it, with the function
// and arguments removed. The error is an *Error, or, from the outermost PCall
// only, that of the hook. A handler that is not Nil is called with the error's
// value while Frame still sees the calls that failed, and its result replaces
// that value. It is not called for lack of memory.
func (l *State) PCall(args, results int, handler Value) error { panic("not written yet") }

// Protect runs body, and returns what it raises as PCall does. Values that body
// pushed stay on the stack if it succeeds.
func (l *State) Protect(body func()) error { panic("not written yet") }

// Error is a Lua error.
type Error struct {
	Value Value
	// OutOfMemory is set for "not enough memory" from the bound on memory.
	OutOfMemory bool
}

func (e *Error) Error() string { return e.Value.Text() }

// Raise raises v as it is. It does not return.
func (l *State) Raise(v Value) { panic(&Error{Value: v}) }

// Errorf raises a message, after the position of the native function's caller,
// as luaL_error does. It does not return.
func (l *State) Errorf(format string, args ...any) { panic("not written yet") }

// Where returns "chunk:line: " for a level of the call stack, or "" if that is
// not a Lua function.
func (l *State) Where(level int) string { return "" }

// FrameInfo describes a call under way.
type FrameInfo struct {
	Source string // the name given to Compile; "=[C]" or "=(tail call)" for those
	Line   int    // the current line, or -1
	Native bool
}

// Frame describes a level of the call stack: 0 is the running function, 1 its
// caller. In a message handler, 1 is the function that raised the error.
func (l *State) Frame(level int) (FrameInfo, bool) { return FrameInfo{}, false }

// Index returns v[key], with metamethods.
func (l *State) Index(v, key Value) Value { panic("not written yet") }

// SetIndex does target[key] = v, with metamethods.
func (l *State) SetIndex(target, key, v Value) { panic("not written yet") }

// Equal is a == b, with metamethods.
func (l *State) Equal(a, b Value) bool { panic("not written yet") }

// Less is a < b, with metamethods.
func (l *State) Less(a, b Value) bool { panic("not written yet") }

// ToString is tostring(v). A __tostring metamethod may return any type.
func (l *State) ToString(v Value) Value { panic("not written yet") }

// Metatable returns the metatable of any value, or nil.
func (l *State) Metatable(v Value) *Table { panic("not written yet") }

// SetMemoryLimit bounds the memory in use, in bytes; 0 removes the bound.
func (l *State) SetMemoryLimit(bytes int) {}

// Charge accounts for bytes that are about to be allocated, or raises "not
// enough memory". Tables, Builders and NewString charge for themselves. Only
// what can be reached from the stack, the globals or the registry counts as in
// use later, so push a large table before filling it.
func (l *State) Charge(bytes int) {}

// MemoryInUse measures what is reachable, in time proportional to it.
func (l *State) MemoryInUse() int { return 0 }

const tableBytes, valueBytes, nodeBytes, frameBytes, statusRunning = 80, 16, 40, 32, 1

type memoryAccount struct {
	held        int
	spareBuffer []byte
}
type thread struct{ status int }
type upvalue struct {
	value *Value
	slot  int
	next  *upvalue
}

func raiseOutOfMemory()                   { panic(&Error{String("not enough memory"), true}) }
func (l *State) runError(message string)  { l.Raise(String(message)) }
func (l *State) calledAs() (string, bool) { return "?", false }
func (l *State) openBase()                {}
func (l *State) openCoroutine()           {}
