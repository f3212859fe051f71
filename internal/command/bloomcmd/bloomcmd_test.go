package bloomcmd

import (
	"slices"
	"strings"
	"testing"

	"redoubt/internal/command/commandtest"
)

func TestOnlyChangesAreLoggedAndReported(t *testing.T) {
	h := commandtest.New(t, Commands)
	h.ExpectEvents("BF.RESERVE f 0.001 3 NONSCALING", "new f", "bf.reserve f")
	for _, step := range []struct {
		line    string
		changes bool
	}{
		{"BF.RESERVE f 0.001 3", false},
		{"BF.ADD f a", true},
		{"BF.ADD f a", false},
		{"BF.INSERT f ITEMS a b", true},
		{"BF.MADD f a b", false},
		{"BF.MADD f c d", true}, // although d is refused
		{"BF.MADD f d", false},
		{"BF.ADD f d", false},
		{"BF.LOADCHUNK f 2 x", true},
		{"BF.INSERT g CAPACITY 1000000000 ERROR 1e-20 ITEMS a", false},
	} {
		var effects, events []string
		if step.changes {
			effects, events = []string{step.line}, []string{strings.ToLower(strings.Fields(step.line)[0]) + " f"}
		}
		if h.ExpectEvents(step.line, events...); !slices.Equal(h.Logged(), effects) {
			t.Errorf("%s logged %q", step.line, h.Logged())
		}
	}
	h.Expect("BF.INFO g", "-ERR not found")
}

func TestCommonCommandsDoNotAllocate(t *testing.T) {
	commandtest.New(t, Commands).ExpectNoAllocations("BF.ADD f a", "BF.MADD f b c", "BF.EXISTS f a", "BF.MEXISTS missing a b")
}
