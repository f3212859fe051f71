package listcmd

import (
	"fmt"
	"strings"
	"testing"

	cmd "redoubt/internal/command"
	"redoubt/internal/command/commandtest"
	"redoubt/internal/command/keycmd"
	"redoubt/internal/command/stringcmd"
)

// array is the reply that holds the given words.
func array(words string) string {
	elements := strings.Fields(words)
	reply := fmt.Sprint("*", len(elements))
	for _, element := range elements {
		reply += fmt.Sprintf(" $%d %s", len(element), element)
	}
	return reply
}

func failure(err cmd.Error) string { return "-" + string(err) }

// newHarness holds the list l, "a b c a b a", and the string s.
func newHarness(t *testing.T, large bool) *commandtest.Harness {
	h := commandtest.New(t, Commands, keycmd.Commands, stringcmd.Commands)
	h.Do("SET s text")
	h.Do("RPUSH l a b c a b a")
	if large {
		h.Do("RPUSH l " + strings.Repeat("x", 2000))
		h.Do("RPOP l")
	}
	return h
}

const (
	unchanged = "a b c a b a"
	maxInt    = "9223372036854775807"
	minInt    = "-9223372036854775808"
)

var cases = []struct{ line, reply, left string }{
	{"LPUSH l x y", ":8", "y x a b c a b a"},
	{"RPUSHX l x y", ":8", "a b c a b a x y"},
	{"LPUSHX none x", ":0", unchanged},
	{"RPUSH s x", failure(cmd.ErrWrongType), unchanged},

	{"LPOP l", "$1 a", "b c a b a"},
	{"RPOP l 3", array("a b a"), "a b c"},
	{"RPOP l " + maxInt, array("a b a c b a"), ""},
	{"LPOP l 0", "*0", unchanged},
	{"LPOP none", "$-1", unchanged},
	{"LPOP none 0", "*-1", unchanged},
	{"LPOP s -1", failure(cmd.ErrNotPositive), unchanged},
	{"LPOP l 1 1", "-ERR wrong number of arguments for 'lpop' command", unchanged},
	{"LMPOP 3 none l s LEFT COUNT 2", "*2 $1 l " + array("a b"), "c a b a"},
	{"LMPOP 1 l right", "*2 $1 l " + array("a"), "a b c a b"},
	{"LMPOP 2 s l LEFT", failure(cmd.ErrWrongType), unchanged},
	{"LMPOP 1 none LEFT", "*-1", unchanged},

	{"RPOPLPUSH l l", "$1 a", "a a b c a b"},
	{"LMOVE l l LEFT RIGHT", "$1 a", "b c a b a a"},
	{"LMOVE l s LEFT RIGHT", failure(cmd.ErrWrongType), unchanged},
	{"LMOVE none s LEFT RIGHT", "$-1", unchanged},
	{"LMOVE l l LEFT UP", failure(cmd.ErrSyntax), unchanged},

	{"LLEN l", ":6", unchanged},
	{"LINDEX l -4", "$1 c", unchanged},
	{"LINDEX l 6", "$-1", unchanged},
	{"LINDEX l " + minInt, "$-1", unchanged},
	{"LINDEX l x", failure(cmd.ErrNotInteger), unchanged},
	{"LINDEX none x", "$-1", unchanged},
	{"LRANGE l 1 -3", array("b c a"), unchanged},
	{"LRANGE l " + minInt + " " + maxInt, array(unchanged), unchanged},
	{"LRANGE l 3 2", "*0", unchanged},

	{"LPOS l b", ":1", unchanged},
	{"LPOS l a RANK -2", ":3", unchanged},
	{"LPOS l a RANK 4", "$-1", unchanged},
	{"LPOS l a COUNT 0 RANK 2", "*2 :3 :5", unchanged},
	{"LPOS l a COUNT 2 RANK -1", "*2 :5 :3", unchanged},
	{"LPOS l a COUNT 0 MAXLEN 5", "*2 :0 :3", unchanged},
	{"LPOS none a COUNT 1", "*0", unchanged},
	{"LPOS l a RANK 0", failure(errZeroRank), unchanged},
	{"LPOS l a COUNT -1 RANK", failure(errNegativeCount), unchanged},
	{"LPOS l a MAXLEN x", failure(errNegativeMaxLen), unchanged},
	{"LPOS l a RANK", failure(cmd.ErrSyntax), unchanged},

	{"LSET l -2 long", "+OK", "a b c a long a"},
	{"LSET l -7 x", failure(errIndexOutOfRange), unchanged},
	// Redis cuts this index to 32 bits and overwrites the first element.
	{"LSET l 4294967296 x", failure(errIndexOutOfRange), unchanged},
	{"LSET none x x", failure(cmd.ErrNoSuchKey), unchanged},
	{"LINSERT l BEFORE b x", ":7", "a x b c a b a"},
	{"LINSERT l after b x", ":7", "a b x c a b a"},
	{"LINSERT l AFTER z x", ":-1", unchanged},
	{"LINSERT none AFTER a x", ":0", unchanged},
	{"LREM l 2 a", ":2", "b c b a"},
	{"LREM l -2 a", ":2", "a b c b"},
	{"LREM l 0 a", ":3", "b c b"},
	{"LREM l " + minInt + " a", ":3", "b c b"},
	{"LREM l 0 z", ":0", unchanged},
	{"LTRIM l 1 -3", "+OK", "b c a"},
	{"LTRIM l 0 99", "+OK", unchanged},
	{"LTRIM l 6 7", "+OK", ""},
}

func TestRepliesEffectsAndLog(t *testing.T) {
	for _, large := range []bool{false, true} {
		for _, c := range cases {
			t.Run(fmt.Sprintf("%s/large=%v", c.line, large), func(t *testing.T) {
				h := newHarness(t, large)
				h.Expect(c.line, c.reply)
				if logged := h.Logged(); (len(logged) > 0) != (c.left != unchanged) {
					t.Errorf("logged %q", logged)
				}
				h.Expect("LRANGE l 0 -1", array(c.left))
				h.Expect("EXISTS none l", fmt.Sprint(":", min(1, len(c.left))))
			})
		}
	}
}

func TestMovingTheOnlyElement(t *testing.T) {
	h := newHarness(t, false)
	h.Do("RPUSH one x")
	h.Do("EXPIRE one 100")
	h.Expect("RPOPLPUSH one one", "$1 x")
	h.Expect("LMOVE one one LEFT LEFT", "$1 x")
	h.Expect("TTL one", ":100")
	h.Expect("LMOVE one other LEFT RIGHT", "$1 x")
	h.Expect("EXISTS one", ":0")
	h.Expect("TTL other", ":-1")
	h.Expect("LRANGE other 0 -1", array("x"))
}

func TestCommonCommandsAllocateNothing(t *testing.T) {
	for _, large := range []bool{false, true} {
		newHarness(t, large).ExpectNoAllocations(
			"LPUSH l x", "RPOPLPUSH l l", "LMOVE l m LEFT LEFT", "LMOVE m l LEFT LEFT", "LINSERT l AFTER c y", "LREM l 1 y",
			"LSET l 0 c", "LINDEX l 3", "LRANGE l 0 99", "LPOS l c COUNT 0", "LLEN l", "LTRIM l 0 99", "RPOP l",
		)
	}
}
