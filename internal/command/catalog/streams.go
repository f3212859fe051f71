package catalog

import (
	"redoubt/internal/command"
	"redoubt/internal/command/streamcmd"
)

var streamFamilies = []command.Family{{Group: "stream", Commands: streamcmd.Commands}}
