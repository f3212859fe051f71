package script

import (
	"errors"
	"time"

	cmd "redoubt/internal/command"
	"redoubt/internal/glob"
	"redoubt/internal/rdb"
	"redoubt/internal/resp"
)

const engineName = "LUA"

func (r *Runtime) flagsOfFunction(name []byte) flags {
	r.lookups.RLock()
	defer r.lookups.RUnlock()
	if f := r.catalog.function(name); f != nil {
		return f.flags
	}
	return 0
}

func (r *Runtime) prepareFunction(run *run) error {
	f := r.catalog.function(run.request[1])
	if f == nil {
		return cmd.Error("ERR Function not found")
	}
	run.program, run.interpreter, run.started = &f.program, r.functionInterpreter(run.MaxBytes, 0), time.Now()
	return run.countKeys("ERR Bad number of keys provided")
}

func (r *Runtime) loadLibrary(c *cmd.Context) error {
	options, code := c.Args[2:len(c.Args)-1], c.Args[len(c.Args)-1]
	for _, option := range options {
		if !cmd.Is(option, "replace") {
			return cmd.Errorf("ERR Unknown option given: %s", cmd.Quotable(option))
		}
	}
	name, err := r.addLibrary(hostOf(c), code, len(options) > 0)
	if err != nil {
		return err
	}
	c.Changed(1)
	c.Reply.BulkString(name)
	return nil
}

func (r *Runtime) deleteLibrary(c *cmd.Context) error {
	lib := r.catalog.libraries[string(c.Args[2])]
	if lib == nil {
		return cmd.Error("ERR Library not found")
	}
	r.lookups.Lock()
	defer r.lookups.Unlock()
	r.catalog.remove(lib)
	r.forFunctions.release(lib)
	c.Changed(1)
	c.Reply.OK()
	return nil
}

func (r *Runtime) flushLibraries(c *cmd.Context) error {
	switch {
	case len(c.Args) > 3:
		return c.ErrSubcommandSyntax()
	case !isFlushMode(c.Args[2:]):
		return cmd.Error("ERR FUNCTION FLUSH only supports SYNC|ASYNC option")
	}
	r.DropLibraries()
	c.Changed(1)
	c.Reply.OK()
	return nil
}

func (r *Runtime) dumpLibraries(c *cmd.Context) error {
	c.Reply.Bulk(rdb.AppendLibrariesPayload(nil, r.Libraries()))
	return nil
}

func (r *Runtime) restoreLibraries(c *cmd.Context) error {
	policy := "append"
	if len(c.Args) > 4 {
		return c.ErrSubcommandSyntax()
	} else if len(c.Args) == 4 {
		policy = cmd.Lower(c.Args[3])
	}
	if policy != "append" && policy != "replace" && policy != "flush" {
		return cmd.Error("ERR Wrong restore policy given, value should be either FLUSH, APPEND or REPLACE.")
	}
	staged := newCatalog()
	defer r.releaseUnused(&staged)
	err := r.stagePayload(&staged, hostOf(c), c.Args[2])
	if err == nil {
		err = r.restore(&staged, policy)
	}
	if err != nil {
		return err
	}
	c.Changed(1)
	c.Reply.OK()
	return nil
}

func (r *Runtime) stagePayload(staged *catalog, host Host, payload []byte) error {
	codes, err := rdb.ReadLibrariesPayload(payload)
	switch {
	case errors.Is(err, rdb.ErrFooter):
		return cmd.Error("ERR DUMP payload version or checksum are wrong")
	case errors.Is(err, rdb.ErrNotLibrary):
		return cmd.Error("ERR given type is not a function")
	case errors.Is(err, rdb.ErrUnsupported):
		return cmd.Error("ERR Pre-GA function format not supported")
	case err != nil:
		return cmd.Error("ERR Failed loading library payload")
	}
	for _, code := range codes {
		if err := r.stage(staged, host, code); err != nil {
			return err
		}
	}
	return nil
}

func (r *Runtime) restore(staged *catalog, policy string) error {
	if policy == "flush" {
		old := r.catalog
		defer r.releaseUnused(&old)
		r.lookups.Lock()
		defer r.lookups.Unlock()
		r.catalog = *staged
		return nil
	}
	for _, lib := range staged.sorted() {
		if policy == "append" && r.catalog.libraries[lib.name] != nil {
			return cmd.Errorf("ERR Library %s already exists", lib.name)
		}
	}
	return r.adopt(staged)
}

func (r *Runtime) listLibraries(c *cmd.Context) error {
	var withCode, hasPattern bool
	pattern := []byte("*")
	for args := c.Args[2:]; len(args) > 0; args = args[1:] {
		switch {
		case !withCode && cmd.Is(args[0], "withcode"):
			withCode = true
		case hasPattern || !cmd.Is(args[0], "libraryname"):
			return cmd.Errorf("ERR Unknown argument %s", cmd.Quotable(args[0]))
		case len(args) == 1:
			return cmd.Error("ERR library name argument was not given")
		default:
			hasPattern, pattern, args = true, args[1], args[1:]
		}
	}
	var listed []*library
	for _, lib := range r.catalog.sorted() {
		if glob.MatchFold(pattern, []byte(lib.name)) {
			listed = append(listed, lib)
		}
	}
	c.Reply.Array(len(listed))
	for _, lib := range listed {
		lib.describe(&c.Reply, withCode)
	}
	return nil
}

func (lib *library) describe(w *resp.Writer, withCode bool) {
	if withCode {
		w.Map(4)
	} else {
		w.Map(3)
	}
	w.BulkStrings("library_name", lib.name, "engine", engineName, "functions")
	w.Array(len(lib.functions))
	for _, f := range inOrderOfName(lib.functions) {
		f.describe(w)
	}
	if withCode {
		w.BulkString("library_code")
		w.Bulk(lib.code)
	}
}

func (f *function) describe(w *resp.Writer) {
	w.Map(3)
	if w.BulkStrings("name", f.name, "description"); f.description == nil {
		w.Null()
	} else {
		w.BulkString(*f.description)
	}
	w.BulkString("flags")
	names := f.flags.names()
	w.Set(len(names))
	for _, name := range names {
		w.Status(name)
	}
}

func (r *Runtime) functionStats(c *cmd.Context) error {
	run, w := &r.run, &c.Reply
	if run.isActive() && errors.Is(run.busy, errScriptBusy) {
		return run.busy
	}
	w.Map(2)
	if w.BulkString("running_script"); run.isActive() {
		w.Map(3)
		w.BulkStrings("name", run.program.name, "command")
		w.Request(run.request)
		w.BulkString("duration_ms")
		w.Int64(time.Since(run.started).Milliseconds())
	} else {
		w.Null()
	}
	w.BulkString("engines")
	w.Map(1)
	w.BulkString(engineName)
	w.Map(2)
	w.BulkString("libraries_count")
	w.Int(len(r.catalog.libraries))
	w.BulkString("functions_count")
	w.Int(len(r.catalog.functions))
	return nil
}
