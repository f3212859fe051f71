package listcmd

import (
	"reflect"
	"testing"
	"time"

	cmd "redoubt/internal/command"
	"redoubt/internal/types"
)

func TestBlockingCommandsAreLoggedAsPlainOnes(t *testing.T) {
	for line, effect := range map[string]string{
		"BLPOP none l 0":                  "lpop l",
		"BRPOP l s 1":                     "rpop l",
		"BLMPOP 0 2 none l RIGHT COUNT 9": "rpop l 6",
		"LMPOP 2 none l LEFT":             "lpop l 1",
		"BLMOVE l to LEFT RIGHT 0":        "LMOVE l to LEFT RIGHT",
		"BRPOPLPUSH l l 0":                "RPOPLPUSH l l",
	} {
		newHarness(t, false).ExpectLogged(line, effect)
	}
}

func TestBlockingCommandsWaitForTheirSourcesAlone(t *testing.T) {
	a, b := []byte("a"), []byte("b")
	for line, want := range map[string]*cmd.Wait{
		"BLPOP a b 0":              {Keys: [][]byte{a, b}, Kind: types.List},
		"BLMPOP 0.3 2 a b LEFT":    {Keys: [][]byte{a, b}, Kind: types.List, Timeout: 300 * time.Millisecond},
		"BLMOVE a s LEFT LEFT 2":   {Keys: [][]byte{a}, Kind: types.List, Timeout: 2 * time.Second},
		"BRPOPLPUSH a b 0.0000001": {Keys: [][]byte{a}, Kind: types.List, Timeout: time.Millisecond},
		"BLPOP a s 0":              nil,
		"BLPOP a -1":               nil,
	} {
		h := newHarness(t, false)
		if h.ExpectLogged(line); !reflect.DeepEqual(h.Waiting(), want) {
			t.Errorf("%s waits for %v, want %v", line, h.Waiting(), want)
		}
	}
}
