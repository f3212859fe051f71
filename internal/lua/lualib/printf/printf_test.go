package printf

import (
	"errors"
	"math"
	"testing"
)

func TestConversions(t *testing.T) {
	for _, c := range []struct {
		format string
		value  any
		want   string
	}{
		{"+06d", -42, "-00042"}, {"06.3d", 5, "   005"}, {"-04d", 5, "5   "}, {" d", 5, " 5"}, {".0d", 0, ""},
		{"d", math.MinInt64, "-9223372036854775808"},
		{"#06X", uint64(255), "0X00FF"}, {"#x", uint64(0), "0"}, {"#o", uint64(8), "010"}, {"#.0o", uint64(0), "0"}, {"+u", uint64(1), "1"},
		{"f", 1.5, "1.500000"}, {".0f", 2.5, "2"}, {"#.0f", 2.0, "2."}, {"#.0e", 20.0, "2.e+01"}, {"08.2f", -1.0, "-0001.00"},
		{"g", 1e5, "100000"}, {"G", 1e6, "1E+06"}, {".0g", 0.25, "0.2"}, {"#g", 1.0, "1.00000"}, {"#.2g", 1e-5, "1.0e-05"},
		{"05f", math.Inf(1), "  inf"}, {"+E", math.NaN(), "+NAN"}, {"g", math.Copysign(0, -1), "-0"},
		{"04s", "é", "  é"}, {"-3s", "a", "a  "},
	} {
		spec, rest, err := Parse(c.format + "rest")
		got := []byte("kept")
		switch value := c.value.(type) {
		case int:
			got = spec.AppendSigned(got, int64(value))
		case uint64:
			got = spec.AppendUnsigned(got, value)
		case float64:
			got = spec.AppendFloat(got, value)
		case string:
			got = spec.AppendText(got, value)
		}
		if string(got) != "kept"+c.want || rest != "rest" || err != nil {
			t.Errorf("%%%s of %v gives %q, leaving %q: %v", c.format, c.value, got, rest, err)
		}
	}
}

func TestLuaLimitsTheSpecification(t *testing.T) {
	for format, want := range map[string]error{"-----99.99d": nil, "------d": errFlags, "100d": errWidth, ".100d": errWidth} {
		if _, _, err := Parse(format); !errors.Is(err, want) {
			t.Errorf("%%%s gives %v", format, err)
		}
	}
}
