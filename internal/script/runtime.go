// Package script runs Lua for clients: EVAL, FUNCTION and the redis library.
//
// A script runs under every lock, because real scripts build key names that
// they do not declare. It reaches the server only through a Host, which logs its
// effects as one unit; its text is never logged. A library is data, so the
// commands that change libraries are logged as sent, and the code that runs
// while one loads can see neither keys, nor the clock, nor chance.
//
// EVAL has one interpreter and functions have another. All that scripts share
// in either is read-only or is reset after each run, so nothing outlasts a run
// but a library's own variables. A fresh interpreter for each run would make
// that obvious, and would cost a hundred times what a short script does.
package script

import (
	"sync"

	"redoubt/internal/lua"
)

// Runtime is a server's scripts and functions. Its methods, like its commands,
// run under every lock of the keyspace.
type Runtime struct {
	// lookups is held to change which scripts and functions there are, and to
	// read their flags without the locks of the keyspace.
	lookups sync.RWMutex
	cache   cache
	catalog catalog

	// Each interpreter is made when it is first needed.
	forScripts, forFunctions *interpreter

	run        run
	runBody    func() // execute, bound once so that a run allocates no closure
	errorCodes errorCodes
}

// New returns a Runtime without scripts.
func New() *Runtime {
	r := &Runtime{cache: newCache(), catalog: newCatalog(), errorCodes: errorCodes{}}
	r.runBody = r.execute
	return r
}

// Libraries returns the code of each library, which never changes.
func (r *Runtime) Libraries() (codes [][]byte) {
	for _, lib := range r.catalog.sorted() {
		codes = append(codes, lib.code)
	}
	return codes
}

// AddLibrary loads a library from a snapshot, and does not keep the bytes.
func (r *Runtime) AddLibrary(code []byte) error {
	_, err := r.addLibrary(nil, code, false)
	return err
}

// DropLibraries deletes every library.
func (r *Runtime) DropLibraries() {
	r.lookups.Lock()
	defer r.lookups.Unlock()
	r.catalog, r.forFunctions = newCatalog(), nil
}

// Usage is what scripts and functions hold.
type Usage struct {
	Scripts, Libraries, Functions int

	CacheBytes, LibraryCodeBytes     int64
	ScriptLuaBytes, FunctionLuaBytes int64 // in each interpreter
}

// Usage takes time in proportion to what the libraries' variables hold.
func (r *Runtime) Usage() Usage {
	return Usage{
		Scripts: len(r.cache.bySHA), Libraries: len(r.catalog.libraries), Functions: len(r.catalog.functions),
		CacheBytes: r.cache.bytes(), LibraryCodeBytes: r.catalog.codeBytes,
		ScriptLuaBytes: r.forScripts.bytesInUse(), FunctionLuaBytes: r.forFunctions.bytesInUse(),
	}
}

// program is a script or a function, ready to run.
type program struct {
	name  string // a script's is its SHA-1
	flags flags
	body  *lua.Function
}
