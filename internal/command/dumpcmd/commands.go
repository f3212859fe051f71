// Package dumpcmd is DUMP and RESTORE, which carry one value in Redis's format.
//
// A payload is decoded into a new value before the key is touched, so a bad one
// changes nothing, and whatever is stored was built by the same code as any
// other value. Adopting a payload's packed bytes as they are, as Redis does, was
// rejected: every later command would have to distrust them.
//
// The log gets the payload as it came, with an absolute time.
package dumpcmd

import (
	cmd "redoubt/internal/command"
)

const restoreSyntax = "key ttl payload [REPLACE] [ABSTTL] [IDLETIME seconds] [FREQ frequency]"

var overwritesKey = cmd.FirstKey(cmd.OW | cmd.Update)

// Commands is DUMP and the two forms of RESTORE.
var Commands = cmd.InCategory(cmd.OnKeyspace, []cmd.Spec{
	{Name: "dump", Arity: 2, Flags: cmd.ReadOnly, Keys: cmd.FirstKey(cmd.RO | cmd.Access), Tips: "nondeterministic_output", Run: dump,
		Syntax: "key", Summary: "Serialize a value for RESTORE."},
	{Name: "restore", Arity: -4, Flags: cmd.Write | cmd.DenyOOM, Categories: cmd.Dangerous, Keys: overwritesKey, Run: restore,
		Syntax: restoreSyntax, Summary: "Make a key from a payload of DUMP."},
	{Name: "restore-asking", Arity: -4, Flags: cmd.Write | cmd.DenyOOM | cmd.Asking, Categories: cmd.Dangerous, Keys: overwritesKey, Run: restore,
		Syntax: restoreSyntax, Summary: "RESTORE, as a cluster's MIGRATE sends it."},
})
