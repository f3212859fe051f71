package lualib

import (
	"encoding/json"
	"regexp"
	"testing"
	"unicode/utf8"

	"redoubt/internal/lua"
)

// equals reports whether v is what encoding/json decoded.
func equals(v lua.Value, want any) bool {
	switch want := want.(type) {
	case bool:
		return lua.RawEqual(v, lua.Bool(want))
	case float64:
		return lua.RawEqual(v, lua.Number(want))
	case string:
		return lua.RawEqual(v, lua.String(want))
	case []any:
		return hasExactly(v.Table(), len(want), func(key, v lua.Value) bool { return equals(v, want[int(key.Float())-1]) })
	case map[string]any:
		return hasExactly(v.Table(), len(want), func(key, v lua.Value) bool { return equals(v, want[key.Text()]) })
	}
	return lua.RawEqual(v, jsonNull)
}

func hasExactly(t *lua.Table, count int, isRight func(key, v lua.Value) bool) bool {
	if t == nil {
		return false
	}
	for key, v := range t.All() {
		if count--; !isRight(key, v) {
			return false
		}
	}
	return count == 0
}

func FuzzJSONDecode(f *testing.F) {
	for _, seed := range []string{
		`{"a":[1,-2.5e3,true,false,null],"b":{"c":"\u00e9\n\/"}}`, `"\ud83d\ude00"`, `[0x1p4,+1,-inf,nan(1)]`, `[[[`, `"\u12`, " 1 ",
	} {
		f.Add(seed)
	}
	surrogate := regexp.MustCompile(`(?i)\\ud[89a-f]`) // encoding/json lets one stand alone
	l, _ := newState()
	decode := load(f, l, "cjson.decode_max_depth(1e4) decoded = cjson.decode(...)")
	f.Fuzz(func(t *testing.T, text string) {
		_, err := call(l, decode, lua.String(text))
		var want any
		if json.Unmarshal([]byte(text), &want) != nil || !utf8.ValidString(text) || len(text) > lua.MaxNativeSlots {
			return
		}
		if err == nil && !equals(l.Globals().GetString("decoded"), want) || err != nil && !surrogate.MatchString(text) {
			t.Errorf("%q is not decoded as %v: %v", text, want, err)
		}
	})
}

func FuzzMsgpackUnpack(f *testing.F) {
	for _, seed := range []string{
		"\x93\x01\xc0\xa1a", "\x82\xa1k\xcb\x3f\xb9\x99\x99\x99\x99\x99\x9a\x02\xc3", "\xdd\xff\xff\xff\xff", "\xd3\x80\x00\x00\x00\x00\x00\x00\x00", "\xc1",
	} {
		f.Add(seed)
	}
	l, _ := newState()
	survivesRepacking := load(f, l, `
		local function same(a, b, depth)
			if type(a) ~= "table" then return a == b or a ~= a and b ~= b end
			if depth == 16 then return b == nil end
			for key, v in pairs(a) do
				if type(key) ~= "table" and not same(v, b[key], depth + 1) then return false end
			end
			return true
		end
		local ok, _, value = pcall(cmsgpack.unpack_one, ...)
		if not ok then return true end
		local ok, again = pcall(cmsgpack.unpack, cmsgpack.pack(value))
		if not ok then return again == "table index is nil" end -- a key lay too deep to be packed
		return same(value, again, 0)`)
	f.Fuzz(func(t *testing.T, data string) {
		if got, err := call(l, survivesRepacking, lua.String(data)); got != "true" {
			t.Errorf("%q changes when packed again: %v", data, err)
		}
	})
}

func FuzzStructUnpack(f *testing.F) {
	f.Add(">i3 Bc0 s", "abc\x01de\x00", int32(1))
	f.Add("!8 b d I32 f x", "0123456789abcdef0123456789abcdef0123456789abcdef0123456789", int32(2))
	f.Add("lc0", "\xff\xff\xff\xff\xff\xff\xff\x7f", int32(-1))
	l, _ := newState()
	staysInside := load(f, l, `
		local format, data, offset = ...
		local results = {pcall(struct.unpack, format, data, offset)}
		local next = results[#results]
		return not results[1] or next == offset or offset < next and next <= #data + 1`)
	f.Fuzz(func(t *testing.T, format, data string, offset int32) {
		if got, err := call(l, staysInside, lua.String(format), lua.String(data), lua.Int(int(offset))); got != "true" {
			t.Errorf("%q reads outside %q: %v", format, data, err)
		}
	})
}
