package catalog

import (
	"redoubt/internal/command"
	"redoubt/internal/command/bitcmd"
	"redoubt/internal/command/geocmd"
	"redoubt/internal/command/hllcmd"
	"redoubt/internal/command/sortcmd"
)

// derivedFamilies have no kind of value of their own.
var derivedFamilies = []command.Family{
	{Group: "bitmap", Commands: bitcmd.Commands},
	{Group: "hyperloglog", Commands: hllcmd.Commands},
	{Group: "geo", Commands: geocmd.Commands},
	{Group: "generic", Commands: sortcmd.Commands},
}
