package numeric

import (
	"math"
	"strings"
	"testing"
	"time"
)

const refused = "refused"

func TestParseInt(t *testing.T) {
	for text, want := range map[string]int64{
		"0": 0, "7": 7, "-10": -10, "9223372036854775807": math.MaxInt64, "-9223372036854775808": math.MinInt64,
	} {
		if got, ok := ParseInt([]byte(text)); !ok || got != want {
			t.Errorf("ParseInt(%q) = %d, %v", text, got, ok)
		}
	}
	for _, text := range []string{
		"", "-", "+1", "-0", "00", "01", " 1", "1 ", "1\x00", "1.0", "1e1", "--1", "1/", "1:",
		"9223372036854775808", "-9223372036854775809", "9999999999999999999", "18446744073709551617",
	} {
		if got, ok := ParseInt([]byte(text)); ok {
			t.Errorf("ParseInt(%q) = %d, want a refusal", text, got)
		}
	}
}

func reprint(parse func([]byte) (float64, bool), text string) string {
	f, ok := parse([]byte(text))
	if !ok {
		return refused
	}
	return string(AppendFloat(nil, f))
}

func zeros(n int) string { return strings.Repeat("0", n) }

// scores maps text to what ZSCORE prints after ZADD reads it.
var scores = map[string]string{
	"0": "0", "-0": "-0", "+1": "1", "007": "7", ".5": "0.5", "5.": "5", "1E3": "1000", "0e999999999999999999999": "0",
	"inf": "inf", "+Inf": "inf", "-INFINITY": "-inf", "infin": refused, "nan": refused, "-nan": refused,
	"0x10": "16", "-0X1.8p1": "-3", "0x.8": "0.5", "0x1e2": "482", "0x0p0": "0", "0x": refused, "0x.": refused, "0x1p": refused,
	"": refused, " 1": refused, "1 ": refused, "1\x00": refused, "1_0": refused, "0x1_0p0": refused,
	".": refused, "-": refused, "1e": refused, "1e+": refused, "e1": refused, "1p1": refused, "1,5": refused,

	"1.7976931348623158e308": "1.7976931348623157e+308", "1.7976931348623159e308": refused,
	"2.5e-324": "5e-324", "2.4e-324": refused, "0x1p-1075": refused, "0x1.1p-1075": "5e-324", "0x1p1024": refused,
	"0." + zeros(20000) + "1e20001": "1", "1" + zeros(20000) + "e-20000": "1",
	"9007199254740993." + zeros(900): "9007199254740992", "9007199254740993." + zeros(900) + "1": "9007199254740994",

	"4611686018427387904": "4611686018427387904", "4611686018427388928": "4611686018427389000",
	"1e18": "1000000000000000000", "1e19": "1e+19", "1234567890123e7": "12345678901230000000", "100000000002e8": "1.00000000002e+19",
	"1e-6": "0.000001", "1e-7": "1e-7", "1.5e-6": "1.5e-6", "0.001234567": "0.001234567", "0.0001234": "1.234e-4",
	"1234.1234567": "1234.1234567", "12345.123456": "12345.123456", "12345.1234567": "1.23451234567e+4",
	"0.30000000000000004": "0.30000000000000004", "1e23": "99999999999999990000000",
	"123456789012e8": "12345678901199999000", // Grisu2 misses the shortest digits
}

func TestScores(t *testing.T) {
	for text, want := range scores {
		if got := reprint(ParseFloat, text); got != want {
			t.Errorf("%.40q gives %s, want %s", text, got, want)
		}
	}
}

func TestParseFloatLax(t *testing.T) {
	for text, want := range map[string]string{
		"": "0", "\x00x": "0", " \t1.5": "1.5", "2\x00x": "2", "1e999": "inf", "-1e999": "-inf", "1e-999": "0", "0x1p9999": "inf",
		" ": refused, "1 ": refused, "nan": refused, "(1": refused,
	} {
		if got := reprint(ParseFloatLax, text); got != want {
			t.Errorf("%q gives %s, want %s", text, got, want)
		}
	}
}

const notFinite = "not finite"

// increment is INCRBYFLOAT.
func increment(value, by string) string {
	x, xOK := ParseExtended([]byte(value))
	y, yOK := ParseExtended([]byte(by))
	if !xOK || !yOK {
		return refused
	}
	sum, finite := x.Add(y)
	if !finite {
		return notFinite
	}
	return strings.TrimPrefix(string(sum.Append([]byte("10"))), "10")
}

var increments = []struct{ value, by, want string }{
	{"0.1", "0.2", "0.3"},
	{"128", "0.1", "128.10000000000000001"},
	{"5.0e3", "2.0e2", "5200"},
	{"1.5", "-1.5", "0"},
	{"-0", "-0", "0"},
	{"0", "-4e-18", "0"},
	{"0", "-6e-18", "-0.00000000000000001"},
	{"0", "0x1p-18", "0.00000381469726562"},
	{"18446744073709551615", "2", "18446744073709551616"},
	{"1e4932", "-1e4932", "0"},
	{"1e4932", "1e4932", notFinite},
	{"1", "1.2e4932", refused},
	{"1", "0x1.fffffffffffffffffp16383", refused},
	{"1", "1.9e-4951", "1"},
	{"1", "1.8e-4951", refused},
	{"1", "0x1p-16446", refused},
	{"1", "0x1.00000000000000008p-16446", "1"},
	{"1", "inf", notFinite},
	{"-inf", "inf", notFinite},
	{"1", "nan", refused},
	{" 1", "1", refused},
	{"1", "", refused},
	{"1", "1." + zeros(5117), "2"},
	{"1", "1." + zeros(5118), refused},
}

func TestExtended(t *testing.T) {
	for _, c := range increments {
		if got := increment(c.value, c.by); got != c.want {
			t.Errorf("%.40q + %.40q gives %.40s, want %s", c.value, c.by, got, c.want)
		}
	}
}

func TestGiantExponentsAreRefusedQuickly(t *testing.T) {
	start := time.Now()
	for _, text := range []string{"1e99999999", "1e-99999999", "0x1p4294967296", "1e18446744073709551616"} {
		if increment("0", text) != refused || reprint(ParseFloat, text) != refused {
			t.Errorf("%s is accepted", text)
		}
	}
	if elapsed := time.Since(start); elapsed > 2*time.Second {
		t.Errorf("refusing took %v", elapsed)
	}
}

func TestPlainNumbersAllocateNothing(t *testing.T) {
	whole, fraction, buffer := []byte("-1234567"), []byte("-1.2345678901234567e-100"), make([]byte, 0, 32)
	allocations := testing.AllocsPerRun(100, func() {
		ParseInt(whole)
		ParseFloatLax(fraction)
		f, _ := ParseFloat(fraction)
		AppendFloat(buffer, f)
	})
	if allocations != 0 {
		t.Errorf("%v allocations", allocations)
	}
}
