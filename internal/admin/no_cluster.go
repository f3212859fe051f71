package admin

import (
	"slices"
	"strings"

	cmd "redoubt/internal/command"
)

// noClusterFamily answers as a Redis outside a cluster does. Clients and tools
// try these commands, and tell by this very error that the server stands alone.
func noClusterFamily() cmd.Family {
	const summary = "Say that this server is not in a cluster."
	refuse := func(*cmd.Context) error { return cmd.Error("ERR This instance has cluster support disabled") }
	var subcommands []cmd.Spec
	add := func(flags cmd.Flags, tips string, arities map[string]int) {
		for name, arity := range arities {
			subcommands = append(subcommands, cmd.Spec{Name: name, Arity: arity, Flags: flags | cmd.Stale, Tips: tips, Run: refuse, Summary: summary})
		}
	}
	const varies, changes = "nondeterministic_output", cmd.Admin | cmd.NoAsyncLoading
	add(0, "", map[string]int{"countkeysinslot": 3, "keyslot": 3, "myid": 2})
	add(0, varies, map[string]int{"getkeysinslot": 4, "info": 2, "links": 2, "myshardid": 2, "nodes": 2})
	add(cmd.Loading, varies, map[string]int{"shards": 2, "slots": 2})
	add(cmd.Admin, varies, map[string]int{"count-failure-reports": 3, "replicas": 3, "slaves": 3})
	add(cmd.Admin|cmd.NoScript, "", map[string]int{"reset": -2})
	add(changes, varies, map[string]int{"bumpepoch": 2})
	add(changes, "", map[string]int{
		"addslots": -3, "addslotsrange": -4, "delslots": -3, "delslotsrange": -4, "failover": -2, "flushslots": 2,
		"forget": 3, "meet": -4, "replicate": 3, "saveconfig": 2, "set-config-epoch": 3, "setslot": -4,
	})
	slices.SortFunc(subcommands, func(a, b cmd.Spec) int { return strings.Compare(a.Name, b.Name) })
	return cmd.Family{Group: "cluster", Commands: append(
		cmd.InCategory(cmd.OnConnection, []cmd.Spec{
			{Name: "asking", Arity: 1, Flags: cmd.Fast, Run: refuse, Summary: summary},
			{Name: "readonly", Arity: 1, Flags: anyTime | cmd.Fast, Run: refuse, Summary: summary},
			{Name: "readwrite", Arity: 1, Flags: anyTime | cmd.Fast, Run: refuse, Summary: summary},
		}),
		cmd.Spec{Name: "cluster", Arity: -2, Summary: summary, Subcommands: subcommands})}
}
