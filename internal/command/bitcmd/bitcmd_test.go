package bitcmd

import (
	"testing"

	"redoubt/internal/command/commandtest"
)

func TestOnlyChangesAreLogged(t *testing.T) {
	h := commandtest.New(t, Commands)
	h.ExpectLogged("SETBIT k 9 0", "SETBIT k 9 0")
	h.ExpectLogged("SETBIT k 9 0")
	h.ExpectLogged("BITFIELD k GET u8 100 SET u8 0 0")
	h.ExpectLogged("BITFIELD k OVERFLOW FAIL SET u1 0 2")
	h.ExpectLogged("BITFIELD k OVERFLOW FAIL SET u1 99 2", "BITFIELD k OVERFLOW FAIL SET u1 99 2")
	h.ExpectLogged("BITOP OR d missing")
	h.ExpectLogged("BITOP OR k missing", "BITOP OR k missing")
}

func TestExtremesDoNotWrap(t *testing.T) {
	h := commandtest.New(t, Commands)
	h.Expect("BITFIELD k OVERFLOW SAT SET i8 0 -9223372036854775808 GET i8 0", "*2 :0 :-128")
	h.Expect("BITFIELD k SET u4 #4611686018427387904 1", "-"+string(errOffset))
}

func TestAWriteLeavesACopyOfALargeStringAlone(t *testing.T) {
	h := commandtest.New(t, Commands)
	h.Do("SETBIT k 100000 1")
	h.Keys.Copy([]byte("k"), 0, []byte("copy"))
	h.Expect("BITFIELD k SET u8 0 7 INCRBY u8 0 1 GET u8 0", "*3 :0 :8 :8")
	h.Expect("BITCOUNT copy", ":1")
}

// A copy of the large string would allocate.
func TestCommonCommandsAllocateNothing(t *testing.T) {
	h := commandtest.New(t, Commands)
	h.Do("SETBIT large 8000000 1")
	h.ExpectNoAllocations("SETBIT large 5 1", "SETBIT large 5 0", "SETBIT small 5 1", "SETBIT small 5 0", "GETBIT large 5",
		"BITCOUNT small", "BITPOS small 1", "BITFIELD large INCRBY u8 #9 1 GET u8 0")
}
