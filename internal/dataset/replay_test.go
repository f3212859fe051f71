package dataset

import (
	"strings"
	"testing"
)

func TestReplayExpiresNoKey(t *testing.T) {
	d := newDataset(t)
	replay(t, d, "SET n 1 PXAT 5", "INCR n", "RPUSH l a", "PEXPIREAT l 7", "RENAME l m", "SET kept v PXAT 9", "PERSIST kept")
	expectDump(t, d, map[string]string{
		"0/n": `string "2"[] until 5`, "0/m": `list ""["a"] until 7`, "0/kept": `string "v"[] until 0`,
	})
}

func TestReplayKeepsItsDatabaseFromCallToCall(t *testing.T) {
	d := newDataset(t)
	replay(t, d, "SELECT 3")
	replay(t, d, strings.Split(strings.Repeat("INCR n,", 100)+"DECR n", ",")...)
	expectDump(t, d, map[string]string{"3/n": `string "99"[] until 0`})
}

func TestReplayIgnoresALimitThatWasLoweredSince(t *testing.T) {
	replay(t, newDataset(t, "--proto-max-bulk-len", "1mb"), "SET k "+strings.Repeat("x", 2<<20), "APPEND k x")
}

func TestReplayStopsAtWhatItCannotRepeat(t *testing.T) {
	for log, cause := range map[string]string{
		string(logOf("XADD s 1")):          `does not know ("XADD" with 2 arguments)`,
		string(logOf("SET k")):             `does not know ("SET" with 1 arguments)`,
		string(logOf("SELECT 4")):          "more than the 4 databases",
		string(logOf("MOVE k 4")):          "more than the 4 databases",
		string(logOf("SWAPDB 0 4")):        "more than the 4 databases",
		string(logOf("RENAME none other")): "replaying rename from the log: ERR no such key",
		"*9\r\n":                           "not a whole command",
		"*0\r\n":                           "not a whole command",
		"*x\r\n":                           "invalid multibulk length",
	} {
		d := newDataset(t, "--databases", "4")
		expectError(t, d.Replay([]byte(string(logOf("SET k v"))+log+string(logOf("DEL k")))), cause)
		expectDump(t, d, map[string]string{"0/k": `string "v"[] until 0`})
	}
}
