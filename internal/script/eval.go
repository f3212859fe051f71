package script

import (
	"crypto/sha1" //nolint:gosec // the protocol names scripts by it
	"encoding/hex"
	"errors"

	cmd "redoubt/internal/command"
	"redoubt/internal/lua"
)

const errNoScript cmd.Error = "NOSCRIPT No matching script. Please use EVAL."

func shaOf(text []byte) string {
	sum := sha1.Sum(text) //nolint:gosec // as above
	return hex.EncodeToString(sum[:])
}

func (r *Runtime) flagsOfText(text []byte) flags {
	if !hasShebang(text) {
		return 0
	}
	r.lookups.RLock()
	s := r.cache.byText[string(text)]
	if r.lookups.RUnlock(); s != nil {
		return s.flags
	}
	f, _, _ := parseScriptHeader(text) // the command itself reports a bad one
	return f
}

func (r *Runtime) flagsOfSHA(sha []byte) flags {
	r.lookups.RLock()
	defer r.lookups.RUnlock()
	if s := r.cache.withSHA(sha); s != nil {
		return s.flags
	}
	return 0
}

func (r *Runtime) prepareText(run *run) (err error) {
	if err := run.countKeys(cmd.ErrNotInteger); err != nil {
		return err
	}
	s := r.cache.byText[string(run.request[1])]
	if s != nil {
		s.touch()
	} else if s, err = r.compile(run.request[1], run.MaxBytes); err != nil {
		return err
	} else {
		r.shelve(s, r.cache.evaluated, run.MaxBytes) // one that is too large for that runs all the same
	}
	run.program, run.interpreter = &s.program, r.scriptInterpreter(run.MaxBytes)
	return nil
}

func (r *Runtime) prepareSHA(run *run) error {
	if len(run.request[1]) != shaDigits {
		return errNoScript
	}
	if err := run.countKeys(cmd.ErrNotInteger); err != nil {
		return err
	}
	s := r.cache.withSHA(run.request[1])
	if s == nil {
		return errNoScript
	}
	s.touch()
	run.program, run.interpreter = &s.program, r.scriptInterpreter(run.MaxBytes)
	return nil
}

// scriptInterpreter returns EVAL's interpreter, bounded by what the cache leaves.
func (r *Runtime) scriptInterpreter(maxBytes int64) *interpreter {
	if r.forScripts == nil {
		r.forScripts = newScriptInterpreter(&r.run)
	}
	if r.cache.isOverfull(maxBytes) {
		r.lookups.Lock()
		r.cache.trim(maxBytes)
		r.lookups.Unlock()
	}
	r.forScripts.bound(maxBytes, r.cache.bytes())
	return r.forScripts
}

func (r *Runtime) compile(code []byte, maxBytes int64) (*cached, error) {
	const entryBytes = 320 // in two maps and a list
	f, sourceStart, err := parseScriptHeader(code)
	if err != nil {
		return nil, err
	}
	in, text := r.scriptInterpreter(maxBytes), string(code)
	chunk, err := in.Compile(text[sourceStart:], "@user_script")
	if failure, ok := errors.AsType[*lua.Error](err); ok && !failure.OutOfMemory {
		return nil, cmd.Error("ERR Error compiling script (new function): " + lua.BeforeZero(failure.Value.Text()))
	} else if ok {
		return nil, in.errOutOfMemory()
	} else if err != nil {
		return nil, err
	}
	return &cached{
		program: program{name: shaOf(code), flags: f, body: in.Load(chunk, in.env)},
		text:    text, bytes: int64(entryBytes + len(text) + chunk.Bytes()),
	}, nil
}

func (r *Runtime) shelve(s *cached, on *shelf, maxBytes int64) (fits bool) {
	if s.bytes > on.room(maxBytes) {
		return false
	}
	r.lookups.Lock()
	defer r.lookups.Unlock()
	r.cache.put(s, on)
	r.cache.trim(maxBytes)
	return true
}

func (r *Runtime) loadScript(c *cmd.Context) (err error) {
	maxBytes := maxBytesUnder(hostOf(c))
	s := r.cache.byText[string(c.Args[2])]
	if s == nil {
		if s, err = r.compile(c.Args[2], maxBytes); err != nil {
			return err
		}
	}
	if !r.shelve(s, r.cache.loaded, maxBytes) {
		return cmd.Errorf("OOM The script takes %d bytes, and the cache holds %d; see script-max-memory", s.bytes, r.cache.loaded.room(maxBytes))
	}
	c.Reply.BulkString(s.name)
	return nil
}

func (r *Runtime) scriptsExist(c *cmd.Context) error {
	c.Reply.Array(len(c.Args) - 2)
	for _, sha := range c.Args[2:] {
		s := r.cache.withSHA(sha)
		if c.Reply.Flag(s != nil); s != nil {
			s.touch() // the client is about to rely on it
		}
	}
	return nil
}

func (r *Runtime) flushScripts(c *cmd.Context) error {
	if !isFlushMode(c.Args[2:]) {
		return cmd.Error("ERR SCRIPT FLUSH only support SYNC|ASYNC option")
	}
	r.lookups.Lock()
	defer r.lookups.Unlock()
	r.cache = newCache()
	c.Reply.OK()
	return nil
}

func refuseDebugger(c *cmd.Context) error {
	switch mode := c.Args[2]; {
	case cmd.Is(mode, "yes"), cmd.Is(mode, "sync"):
		return cmd.Error("ERR This server has no Lua debugger; use redis.log to follow a script")
	case !cmd.Is(mode, "no"):
		return cmd.Error("ERR Use SCRIPT DEBUG YES/SYNC/NO")
	}
	c.Reply.OK()
	return nil
}
