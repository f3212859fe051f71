package zsetcmd_test

import (
	"testing"

	"redoubt/internal/command/commandtest"
)

func TestPopsFromSeveralKeysAreLoggedAsPlainOnes(t *testing.T) {
	for line, effect := range map[string]string{
		"BZPOPMIN missing z 0":             "zpopmin z",
		"BZPOPMAX z 1":                     "zpopmax z",
		"BZMPOP 0 2 missing z MAX COUNT 9": "zpopmax z 4",
		"ZMPOP 2 missing z MIN":            "zpopmin z 1",
	} {
		inBothForms(t, func(h *commandtest.Harness) { h.ExpectLogged(line, effect) })
	}
}
