package geocmd

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	"redoubt/internal/command/commandtest"
	"redoubt/internal/command/keycmd"
	"redoubt/internal/command/zsetcmd"
)

func TestAStoreIsLoggedAsItsResults(t *testing.T) {
	h := commandtest.New(t, Commands)
	h.ExpectLogged("GEOADD g 0 0 a", "GEOADD g 0 0 a")
	h.ExpectLogged("GEOADD g 0 0 a")
	h.ExpectLogged("GEORADIUS g 0 0 1 km")
	h.ExpectLogged("GEORADIUS g 9 9 1 km STORE d")
	h.ExpectLogged("GEORADIUS g 0 0 1 km STORE d", "ZADD d 3377699720527872 a")
	h.ExpectLogged("GEOSEARCHSTORE d g FROMMEMBER a BYRADIUS 1 m STOREDIST", "DEL d", "ZADD d 0 a")
	h.ExpectLogged("GEORADIUS g 9 9 1 km STORE d", "DEL d")
}

func TestALargeStoreOverItsSourceReplays(t *testing.T) {
	h, replay := commandtest.New(t, Commands, zsetcmd.Commands), commandtest.New(t, keycmd.Commands, zsetcmd.Commands)
	for i := range 1200 {
		h.Do(fmt.Sprintf("GEOADD g %v 1 m%d", float64(i)/100, i))
	}
	h.Expect("GEORADIUS g 0 0 9000 km STOREDIST g", ":1200")
	for _, effect := range h.Logged() {
		replay.Do(effect)
	}
	replay.Expect("ZRANGE g 0 -1 WITHSCORES", h.Do("ZRANGE g 0 -1 WITHSCORES"))
}

func TestACountKeepsTiesInTheOrderFound(t *testing.T) {
	h := commandtest.New(t, Commands)
	for i := range 50 {
		h.Do(fmt.Sprintf("GEOADD g 1 1 %02d", i))
	}
	h.Do("GEOADD g 1.5 1.5 far")
	h.Expect("GEORADIUS g 1 1 500 km COUNT 2", "*2 $2 00 $2 01")
	h.Expect("GEORADIUS g 1 1 500 km COUNT 2 DESC", "*2 $3 far $2 00")
}

func TestTheDestinationThatCountsIsLocked(t *testing.T) {
	for _, spec := range Commands {
		if spec.Name != "georadiusbymember" {
			continue
		}
		for options, want := range map[string]string{"STORE a STORE b": "g b", "STORE storedist ASC": "g storedist", "STORE": "g"} {
			var keys []string
			for key := range spec.KeysIn(bytes.Fields([]byte("GEORADIUSBYMEMBER g store 1 m " + options))) {
				keys = append(keys, string(key))
			}
			if got := strings.Join(keys, " "); got != want {
				t.Errorf("%s locks %q, want %q", options, got, want)
			}
		}
		return
	}
	t.Fatal("there is no such command")
}

func TestCommonCommandsAllocateNothing(t *testing.T) {
	h := commandtest.New(t, Commands)
	h.ExpectNoAllocations("GEOADD g 1 1 a 2 2 b", "GEOADD g 3 3 a", "GEOPOS g a", "GEOHASH g a", "GEODIST g a b km")
}
