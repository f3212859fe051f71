package hllcmd

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	"redoubt/internal/command/commandtest"
	"redoubt/internal/command/stringcmd"
	"redoubt/internal/keyspace"
	"redoubt/internal/types"
)

func TestCountingNeverWrites(t *testing.T) {
	h := commandtest.New(t, Commands, stringcmd.Commands)
	h.ExpectLogged("PFADD h a b", "PFADD h a b")
	before := h.Do("GET h")
	h.ExpectLogged("PFADD h a")
	h.ExpectLogged("PFCOUNT h")
	h.Expect("GET h", before)
	h.Expect("PFCOUNT h", ":2")
	h.Do("PFADD h c")
	h.Expect("PFCOUNT h", ":3")
}

func TestReplayGivesTheSameBytesUnderAnyLimit(t *testing.T) {
	for _, limits := range [][2]int{{60, 3000}, {3000, 0}} {
		live, replay := commandtest.New(t, Commands), commandtest.New(t, Commands, stringcmd.Commands)
		live.Limits, replay.Limits = &types.Limits{SparseHyperLogLogBytes: limits[0]}, &types.Limits{SparseHyperLogLogBytes: limits[1]}
		replay.Keys.Expiry = keyspace.KeepExpired
		for i := range 40 {
			for _, line := range []string{fmt.Sprint("PFADD a ", i), fmt.Sprint("PFADD b ", -i), "PFMERGE both a b"} {
				live.Do(line)
				for _, effect := range live.Logged() {
					if rest, isSet := strings.CutPrefix(effect, "SET "); isSet {
						key, value, _ := strings.Cut(strings.TrimSuffix(rest, " KEEPTTL"), " ")
						effect = fmt.Sprintf(`SET %s "%s" KEEPTTL`, key, strings.ReplaceAll(fmt.Sprintf(" % x", value), " ", `\x`))
					}
					replay.Do(effect)
				}
			}
		}
		for _, key := range [][]byte{[]byte("a"), []byte("b"), []byte("both")} {
			if got, want := replay.Keys.Get(key).Bytes, live.Keys.Get(key).Bytes; len(want) == 0 || !bytes.Equal(got, want) {
				t.Errorf("limits %v: %s has %d bytes that differ from the original %d", limits, key, len(got), len(want))
			}
		}
	}
}

func TestAFailedAddChangesNothing(t *testing.T) {
	h := commandtest.New(t, Commands, stringcmd.Commands)
	h.Do(`SET h "HYLL\x01\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x80\x5f\xff"`) // half of the registers
	h.Expect("PFADD h 1", ":1")
	before := h.Do("GET h")
	h.Expect("PFADD h 4 2", "-"+string(errCorrupt)) // the first has a register, and the second none
	h.Expect("GET h", before)
}

func TestMergingNothingMakesAnEmptySketch(t *testing.T) {
	h := commandtest.New(t, Commands, stringcmd.Commands)
	h.ExpectLogged("PFMERGE h", "PFMERGE h")
	h.Expect("STRLEN h", ":18")
}

func TestCommonCommandsAllocateNothing(t *testing.T) {
	h := commandtest.New(t, Commands, stringcmd.Commands)
	h.Do("PFADD dense a")
	h.Do("PFDEBUG TODENSE dense")
	h.ExpectNoAllocations("PFADD h a b", "PFCOUNT h", "GETDEL h", "PFADD dense b", "PFCOUNT dense", "PFCOUNT dense h")
}
