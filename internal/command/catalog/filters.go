package catalog

import (
	"redoubt/internal/command"
	"redoubt/internal/command/bloomcmd"
)

var filterFamilies = []command.Family{{Group: "bf", Commands: bloomcmd.Commands}}
