package lualib

import (
	"fmt"
	"math"
	"slices"

	"redoubt/internal/lua"
)

// jsonNull is cjson.null, which unlike nil can be kept in a table.
var jsonNull = lua.LightUserdata(0)

// mode is a setting that is off, on, or for invalid numbers "null".
type mode int

const (
	off mode = iota
	on
	asNull
)

var modeNames = []string{off: "off", on: "on", asNull: "null"}

// jsonSettings belong to one cjson table.
type jsonSettings struct {
	// An array is too sparse if its last index exceeds both sparseSafe and
	// sparseRatio times its elements.
	sparseAsObject          mode
	sparseRatio, sparseSafe int

	encodeDepth, decodeDepth     int
	encodeInvalid, decodeInvalid mode // infinity and NaN; in decoding, also other forms of C's
	precision                    int
	keepBuffer                   mode // no script can tell a difference
}

const maxJSONPrecision = 14

var defaultJSONSettings = jsonSettings{
	sparseRatio: 2, sparseSafe: 10,
	encodeDepth: 1000, decodeDepth: 1000,
	decodeInvalid: on, precision: maxJSONPrecision, keepBuffer: on,
}

func newJSONLibrary(l *lua.State, s *jsonSettings) *lua.Table {
	library := newLibrary(l, []function{
		{"encode", s.encode},
		{"decode", s.decode},
		{"encode_sparse_array", accessor(
			modeSetting(&s.sparseAsObject, on),
			integerSetting(&s.sparseRatio, 0, math.MaxInt32),
			integerSetting(&s.sparseSafe, 0, math.MaxInt32))},
		{"encode_max_depth", accessor(integerSetting(&s.encodeDepth, 1, math.MaxInt32))},
		{"decode_max_depth", accessor(integerSetting(&s.decodeDepth, 1, math.MaxInt32))},
		{"encode_number_precision", accessor(integerSetting(&s.precision, 1, maxJSONPrecision))},
		{"encode_keep_buffer", accessor(modeSetting(&s.keepBuffer, on))},
		{"encode_invalid_numbers", accessor(modeSetting(&s.encodeInvalid, asNull))},
		{"decode_invalid_numbers", accessor(modeSetting(&s.decodeInvalid, on))},
		{"new", jsonNew},
	})
	library.SetString("null", jsonNull)
	library.SetString("_NAME", lua.String("cjson"))
	library.SetString("_VERSION", lua.String("2.1.0"))
	return library
}

func jsonNew(l *lua.State) int {
	settings := defaultJSONSettings
	return l.Return(newJSONLibrary(l, &settings).Value())
}

// setting takes a new value from argument n, if there is one, and returns the value.
type setting func(l *lua.State, n int) lua.Value

// accessor makes a function with an argument and a result for each setting.
func accessor(settings ...setting) lua.Native {
	return func(l *lua.State) int {
		if l.Top() > len(settings) {
			l.ArgError(len(settings)+1, "found too many arguments")
		}
		l.SetTop(len(settings))
		for i, apply := range settings {
			l.Push(apply(l, i+1))
		}
		return len(settings)
	}
}

func integerSetting(value *int, least, most int) setting {
	return func(l *lua.State, n int) lua.Value {
		given := l.OptInt(n, *value)
		if given < least || given > most {
			l.ArgError(1, fmt.Sprintf("expected integer between %d and %d", least, most))
		}
		*value = given
		return lua.Int(given)
	}
}

func modeSetting(value *mode, most mode) setting {
	return func(l *lua.State, n int) lua.Value {
		switch given := l.Arg(n); {
		case given.IsNil():
		case !given.Truthy():
			*value = off
		case given.Type() == lua.TypeBoolean:
			*value = on
		default:
			name := lua.BeforeZero(l.CheckString(n))
			index := slices.Index(modeNames[:most+1], name)
			if index < 0 {
				l.Charge(4 * len(name)) // for the copies on the way to the message
				l.ArgError(n, "invalid option '"+name+"'")
			}
			*value = mode(index)
		}
		if *value == asNull {
			return lua.String(modeNames[asNull])
		}
		return lua.Bool(*value == on)
	}
}

func checkOneArgument(l *lua.State) {
	if l.Top() != 1 {
		l.ArgError(1, "expected 1 argument")
	}
}
