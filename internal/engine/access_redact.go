package engine

import (
	"slices"

	cmd "redoubt/internal/command"
	"redoubt/internal/config"
)

// redact returns a request's arguments without its secrets, in a copy if it has any.
// A request that is malformed loses whatever might have been meant as one.
func redact(spec *cmd.Spec, args [][]byte) [][]byte {
	var isSecret func(at int) bool
	switch spec.FullName {
	case "auth":
		isSecret = func(at int) bool { return at >= 1 }
	case "acl|setuser", "acl|getuser", "acl|deluser":
		isSecret = func(at int) bool { return at >= 2 }
	case "hello":
		isSecret = func(at int) bool { return at >= 2 && (cmd.Is(args[at-1], "auth") || cmd.Is(args[at-2], "auth")) }
	case "migrate":
		isSecret = func(at int) bool {
			return at >= 2 && (cmd.Is(args[at-1], "auth") || cmd.Is(args[at-1], "auth2") || cmd.Is(args[at-2], "auth2"))
		}
	case "config|set":
		isSecret = func(at int) bool { return at >= 3 && config.IsSecret(string(args[at-1])) }
	default:
		return args
	}
	shown := slices.Clone(args)
	for at := range shown {
		if isSecret(at) {
			shown[at] = []byte("(redacted)")
		}
	}
	return shown
}
