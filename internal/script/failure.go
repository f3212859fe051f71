package script

import (
	"errors"
	"fmt"
	"strings"

	cmd "redoubt/internal/command"
	"redoubt/internal/lua"
)

// failure is an error on its way from a script to its client.
type failure struct {
	text    string
	counted bool // in errorstats, when a command gave it to the script
}

var (
	keyErr     = lua.Key("err")
	keyCounted = lua.Key("ignore_error_stats_update")
)

// newErrorTable makes {err=text}, the form that errors of the redis library have in Lua.
func newErrorTable(l *lua.State, text string) *lua.Table {
	return newTagged(l, keyErr, l.NewString(text))
}

func raise(l *lua.State, text string) { l.Raise(newErrorTable(l, text).Value()) }

// withCode gives an error of one word the code ERR.
func withCode(text string) string {
	code, message, hasCode := strings.Cut(lua.BeforeZero(text), " ")
	if !hasCode {
		code, message = "ERR", code
	}
	return code + " " + strings.Trim(message, "\r\n")
}

func isCounted(errorTable *lua.Table) bool {
	return lua.RawEqual(errorTable.Get(keyCounted), lua.Bool(true))
}

// noteFailure is the message handler of a run. It blames the caller of a native function.
func (in *interpreter) noteFailure(l *lua.State) int {
	if in.run.failedAt, _ = l.Frame(1); in.run.failedAt.Native {
		in.run.failedAt, _ = l.Frame(2)
	}
	if v := l.Arg(1); v.Table() == nil {
		return l.Return(newErrorTable(l, "ERR "+l.ToString(v).Text()).Value())
	}
	return 1
}

// noteInterruption blames the innermost Lua function.
func (in *interpreter) noteInterruption() {
	for level := 0; ; level++ {
		if at, exists := in.Frame(level); !exists || at.Line >= 0 {
			in.run.failedAt = at
			return
		}
	}
}

// explain turns what ended a run into the error for its client.
func (in *interpreter) explain(err error) *failure {
	f := &failure{text: err.Error()}
	if raised, isLua := errors.AsType[*lua.Error](err); isLua && raised.OutOfMemory {
		f.text = in.errOutOfMemory().Error()
	} else if isLua {
		f = failureOf(raised.Value)
	}
	if at := in.run.failedAt; at.Source != "" {
		f.text += fmt.Sprintf(" script: %s, on %s:%d.", in.run.program.name, at.Source, at.Line)
	}
	return f
}

func failureOf(raised lua.Value) *failure {
	t := raised.Table()
	if t == nil { // the message handler itself failed
		return &failure{text: "ERR " + raised.Text()}
	}
	text, isText := t.Get(keyErr).ToText()
	if !isText {
		text = "ERR unknown error"
	}
	return &failure{lua.BeforeZero(text), isCounted(t)}
}

// errOutOfMemory says where the memory is, since it may not be this script's doing.
func (in *interpreter) errOutOfMemory() error {
	holders, heldBytes := "cached scripts", in.outsideBytes
	if in.loadingGlobals != nil {
		holders, heldBytes = "the libraries", heldBytes+in.bytesInUse()
	}
	return cmd.Errorf("OOM not enough memory for the script: script-max-memory allows %d bytes, of which %s hold %d", in.maxBytes, holders, heldBytes)
}

// errorCodes is the first words of scripts' errors that errorstats has a line for.
type errorCodes map[string]error

var withoutInfoMarks = strings.NewReplacer(":", "_", "#", "_")

// of returns an error to count in place of text. Scripts can make up any number
// of codes, so past a bound they count as ERR.
func (known errorCodes) of(text string) error {
	const maxCodes, maxCodeBytes, other = 128, 30, cmd.Error("ERR")
	end := strings.IndexAny(text[:min(len(text), maxCodeBytes+1)], " \r\n")
	if end < 0 {
		return other
	}
	code := withoutInfoMarks.Replace(text[:end])
	if known[code] == nil {
		if len(known) == maxCodes {
			return other
		}
		code = strings.Clone(code)
		known[code] = cmd.Error(code)
	}
	return known[code]
}
