package script

import (
	"bytes"

	"redoubt/internal/lua"
	"redoubt/internal/numeric"
)

// A table with one of these keys stands for a type of reply that Lua lacks.
var (
	keyOK        = lua.Key("ok")
	keyDouble    = lua.Key("double")
	keyBigNumber = lua.Key("big_number")
	keyMap       = lua.Key("map")
	keySet       = lua.Key("set")
	keyVerbatim  = lua.Key("verbatim_string")

	// These two are inside a verbatim string's table.
	keyFormat = lua.Key("format")
	keyString = lua.Key("string")
)

const formatBytes = len("txt")

func newTagged(l *lua.State, key, v lua.Value) *lua.Table {
	t := l.NewTable(0, 1)
	t.Set(key, v)
	return t
}

func pushTagged(l *lua.State, key, v lua.Value) { l.Push(newTagged(l, key, v).Value()) }

func pushCommandError(l *lua.State, text string) {
	t := newErrorTable(l, withCode(text))
	t.Set(keyCounted, lua.Bool(true))
	l.Push(t.Value())
}

// pushReply converts the first of some replies. They are the server's own, and so well formed.
func pushReply(l *lua.State, replies []byte) (rest []byte) {
	end := bytes.IndexByte(replies, '\r')
	kind, line, rest := replies[0], replies[1:end], replies[end+2:]
	switch kind {
	case '+':
		if string(line) == "OK" {
			pushTagged(l, keyOK, lua.String("OK"))
		} else {
			pushTagged(l, keyOK, l.NewStringFromBytes(line))
		}
	case '-':
		pushCommandError(l, string(line))
	case '_':
		l.Push(lua.Nil)
	case '#':
		l.Push(lua.Bool(line[0] == 't'))
	case ',':
		f, _ := lua.ParseNumber(string(line))
		pushTagged(l, keyDouble, lua.Number(f))
	case '(':
		pushTagged(l, keyBigNumber, l.NewStringFromBytes(line))
	case ':':
		n, _ := numeric.ParseInt(line)
		l.Push(lua.Number(float64(n)))
	default:
		length, _ := numeric.ParseInt(line)
		return pushSized(l, kind, int(length), rest)
	}
	return rest
}

// pushSized converts what follows a header with a length.
func pushSized(l *lua.State, kind byte, length int, body []byte) (rest []byte) {
	switch {
	case length < 0:
		l.Push(lua.Bool(false))
		return body
	case kind == '$':
		l.Push(l.NewStringFromBytes(body[:length]))
		return body[length+2:]
	case kind == '=':
		t := newTagged(l, keyString, l.NewStringFromBytes(body[formatBytes+1:length]))
		t.Set(keyFormat, l.NewStringFromBytes(body[:formatBytes]))
		pushTagged(l, keyVerbatim, t.Value())
		return body[length+2:]
	case kind == '%':
		return pushMembers(l, keyMap, length, body)
	case kind == '~':
		return pushMembers(l, keySet, length, body)
	case kind == '|': // attributes, which a script does not see
		body = pushMembers(l, keyMap, length, body)
		l.Pop()
		return pushReply(l, body)
	}
	items := l.NewTable(lua.GrownSize(length), 0)
	l.Push(items.Value())
	for i := range length {
		body = pushReply(l, body)
		items.SetInt(i+1, l.Pop())
	}
	return body
}

// pushMembers converts a map or a set. Its table grows as it does in Redis, for the same order in pairs.
func pushMembers(l *lua.State, tag lua.Value, count int, body []byte) (rest []byte) {
	members := l.NewTable(0, 0)
	pushTagged(l, tag, members.Value())
	for range count {
		v := lua.Bool(true)
		if body = pushReply(l, body); lua.RawEqual(tag, keyMap) {
			body = pushReply(l, body)
			v = l.Pop()
		}
		members.Set(l.Pop(), v)
	}
	return body
}
