package acl

import (
	"slices"
	"strings"
)

// planned is commands of Redis 7.2 that the table may lack, each with its subcommands.
var planned = map[string]string{
	"module": "help list load loadex unload",

	"restore-asking": "",

	"asking": "", "readonly": "", "readwrite": "",
	"cluster": "addslots addslotsrange bumpepoch count-failure-reports countkeysinslot delslots delslotsrange failover flushslots " +
		"forget getkeysinslot help info keyslot links meet myid myshardid nodes replicas replicate reset saveconfig " +
		"set-config-epoch setslot shards slaves slots",
}

// IsPlanned reports whether a configuration may name a command, given by its
// full name in lower case, although the table lacks it.
func IsPlanned(fullName string) bool {
	name, subcommand, hasSubcommand := strings.Cut(fullName, "|")
	subcommands, known := planned[name]
	return known && (!hasSubcommand || slices.Contains(strings.Fields(subcommands), subcommand))
}
