package admin

import (
	"strings"

	cmd "redoubt/internal/command"
	"redoubt/internal/command/objectcmd"
)

func (a *Admin) memoryFamilies() []cmd.Family {
	countsUses := func() bool { return strings.HasSuffix(a.Settings.Current().EvictionPolicy, "-lfu") }
	return []cmd.Family{
		{Group: "generic", Commands: []cmd.Spec{objectcmd.Object(countsUses)}},
		{Group: "server", Commands: []cmd.Spec{{Name: "memory", Arity: -2, Summary: "Report on memory.", Subcommands: []cmd.Spec{
			objectcmd.MemoryUsage,
		}}}},
	}
}
