package test

import (
	"testing"

	"redoubt/test/harness"
)

func TestLuaSettingsEndWithTheScript(t *testing.T) {
	t.Parallel()
	harness.RedoubtOnly(t)
	c := harness.Start(t).Connect()
	const draw = "return tostring(math.random())"
	c.Expect(`"3.1"`, "EVAL", "cjson.encode_number_precision(2) return cjson.encode(math.pi)", "0")
	c.Expect(`"3.1415926535898"`, "EVAL", "return cjson.encode(math.pi)", "0")

	seeded := c.Must("EVAL", "math.randomseed(1) "+draw, "0").Text
	c.Must("EVAL", "math.randomseed(1)", "0")
	if c.Must("EVAL", draw, "0").Text == seeded {
		t.Error("one script's seed decided another's number")
	}
}

func TestTheDeprecatedAPIStaysOff(t *testing.T) {
	t.Parallel()
	harness.RedoubtOnly(t)
	server := harness.Start(t, "--lua-enable-deprecated-api", "yes")
	expectMentions(t, server.Output(), "lua-enable-deprecated-api")
	expectErrorWith(t, server.Connect().Do("EVAL", "setfenv(1, {})", "0"), "nonexistent global variable 'setfenv'")
}

func TestServersDrawDifferentNumbers(t *testing.T) {
	t.Parallel()
	harness.RedoubtOnly(t)
	const draw = "return math.random() .. math.random()"
	if a, b := harness.Start(t).Do("EVAL", draw, "0").Text, harness.Start(t).Do("EVAL", draw, "0").Text; a == b {
		t.Errorf("both drew %s", a)
	}
}
