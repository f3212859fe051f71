package script

import (
	"bytes"
	"errors"
	"time"

	cmd "redoubt/internal/command"
	"redoubt/internal/lua"
)

const (
	maxLoadTime = 500 * time.Millisecond

	errLoadTimeout cmd.Error = "ERR Error registering functions: ERR FUNCTION LOAD timeout"
)

// loading is a library whose code is running. Without a host it has no limits,
// since what once loaded must load again on any machine.
type loading struct {
	library  *library
	host     Host
	deadline time.Time
}

func (l *loading) tick() error {
	if l.host != nil && !l.deadline.IsZero() && time.Now().After(l.deadline) {
		return errLoadTimeout
	}
	return nil
}

// functionInterpreter returns the libraries' interpreter, bounded by what their code leaves.
func (r *Runtime) functionInterpreter(maxBytes, newCodeBytes int64) *interpreter {
	if r.forFunctions == nil {
		r.forFunctions = newFunctionInterpreter(&r.run)
	}
	r.forFunctions.bound(maxBytes, r.catalog.codeBytes+newCodeBytes)
	return r.forFunctions
}

func (r *Runtime) addLibrary(host Host, code []byte, replace bool) (name string, err error) {
	staged := newCatalog()
	defer r.releaseUnused(&staged)
	name, _, err = parseLibraryHeader(code)
	if err == nil && !replace {
		err = r.catalog.checkVacant(name)
	}
	if err == nil {
		err = r.stage(&staged, host, code)
	}
	if err != nil {
		return "", err
	}
	return name, r.adopt(&staged)
}

func (c *catalog) checkVacant(name string) error {
	if c.libraries[name] != nil {
		return cmd.Errorf("ERR Library '%s' already exists", name)
	}
	return nil
}

// stage runs a library's code, and adds it to a catalog that is not in use yet.
func (r *Runtime) stage(staged *catalog, host Host, code []byte) error {
	name, sourceStart, err := parseLibraryHeader(code)
	if err == nil {
		err = staged.checkVacant(name)
	}
	if err != nil {
		return err
	}
	lib := &library{name: name, functions: map[string]*function{}}
	in := r.functionInterpreter(maxBytesUnder(host), staged.codeBytes+int64(len(code)))
	if err = in.loadLibrary(loading{library: lib, host: host}, string(code[sourceStart:])); err == nil {
		err = staged.checkClashes(map[string]*library{name: lib})
	}
	if err != nil {
		in.release(lib)
		return err
	}
	lib.code = bytes.Clone(code)
	staged.add(lib)
	return nil
}

// adopt puts all the staged libraries in use, each in place of any with its name, or else none.
func (r *Runtime) adopt(staged *catalog) error {
	if err := r.catalog.checkClashes(staged.libraries); err != nil {
		return err
	}
	r.lookups.Lock()
	defer r.lookups.Unlock()
	for name := range staged.libraries {
		if old := r.catalog.libraries[name]; old != nil {
			r.catalog.remove(old)
			r.forFunctions.release(old)
		}
	}
	for _, lib := range staged.libraries {
		r.catalog.add(lib)
	}
	return nil
}

// releaseUnused lets go of those of some libraries that are not in use.
func (r *Runtime) releaseUnused(some *catalog) {
	for name, lib := range some.libraries {
		if r.catalog.libraries[name] != lib {
			r.forFunctions.release(lib)
		}
	}
}

func (in *interpreter) release(lib *library) {
	if lib.anchor != nil {
		in.Registry().Set(lib.anchor.Value(), lua.Nil)
		lib.anchor.Reset(0) // a table holds on to a deleted key until it is resized
	}
}

func (in *interpreter) loadLibrary(load loading, source string) error {
	in.loading = &load
	in.showGlobals(in.loadingGlobals)
	defer func() {
		in.loading = nil
		in.showGlobals(in.Globals())
	}()
	chunk, err := in.Compile(source, "@user_function")
	if err != nil {
		return in.loadFailure(err, "ERR Error compiling function: ")
	}
	load.deadline = time.Now().Add(maxLoadTime)
	err = in.Protect(func() {
		anchor := in.NewTable(0, 0)
		in.Registry().Set(anchor.Value(), lua.Bool(true))
		load.library.anchor = anchor
		in.Push(in.Load(chunk, in.env).Value())
		in.Call(0, 0)
	})
	if err != nil {
		return in.loadFailure(err, "ERR Error registering functions: ERR ")
	}
	if len(load.library.functions) == 0 {
		return cmd.Error("ERR No functions registered")
	}
	return nil
}

func (in *interpreter) loadFailure(err error, prefix string) error {
	failure, isLua := errors.AsType[*lua.Error](err)
	switch {
	case !isLua:
		return err
	case failure.OutOfMemory:
		return in.errOutOfMemory()
	}
	text := failure.Value.Text()
	if t := failure.Value.Table(); t != nil { // only register_function and log can raise one here
		text = t.Get(keyErr).Text()[len("ERR "):]
	}
	return cmd.Error(prefix + lua.BeforeZero(text))
}
