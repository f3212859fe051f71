// Package catalog lists the families of commands that work on data alone.
package catalog

import (
	"slices"

	"redoubt/internal/command"
	"redoubt/internal/command/hashcmd"
	"redoubt/internal/command/keycmd"
	"redoubt/internal/command/listcmd"
	"redoubt/internal/command/setcmd"
	"redoubt/internal/command/stringcmd"
	"redoubt/internal/command/zsetcmd"
)

// Families are the commands that need no server around them, and so all that the log can hold.
var Families = slices.Concat(basicFamilies, streamFamilies, derivedFamilies, filterFamilies, dumpFamilies)

var basicFamilies = []command.Family{
	{Group: "generic", Commands: keycmd.Commands},
	{Group: "server", Commands: keycmd.DatabaseCommands},
	{Group: "string", Commands: stringcmd.Commands},
	{Group: "hash", Commands: hashcmd.Commands},
	{Group: "set", Commands: setcmd.Commands},
	{Group: "list", Commands: listcmd.Commands},
	{Group: "sorted-set", Commands: zsetcmd.Commands},
}
