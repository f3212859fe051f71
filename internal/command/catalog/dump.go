package catalog

import (
	"redoubt/internal/command"
	"redoubt/internal/command/dumpcmd"
)

var dumpFamilies = []command.Family{{Group: "generic", Commands: dumpcmd.Commands}}
