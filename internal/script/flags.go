package script

import (
	"bytes"
	"slices"

	cmd "redoubt/internal/command"
	"redoubt/internal/words"
)

// flags are what a program says of itself.
type flags uint8

// The first are in the order of flagNames.
const (
	noWrites flags = 1 << iota
	allowOOM
	allowStale
	noCluster
	allowCrossSlot

	// declared marks a function, or a script with a shebang. It is judged before
	// it starts, where any other script is judged at its first write.
	declared
)

var flagNames = []string{"no-writes", "allow-oom", "allow-stale", "no-cluster", "allow-cross-slot-keys"}

func flagNamed(name string) (flag flags, known bool) {
	i := slices.Index(flagNames, name)
	return 1 << max(i, 0), i >= 0
}

func (f flags) names() (names []string) {
	for i, name := range flagNames {
		if f&(1<<i) != 0 {
			names = append(names, name)
		}
	}
	return names
}

// applyTo returns the flags of a command that runs such a program.
func (f flags) applyTo(usual cmd.Flags) cmd.Flags {
	if f&declared == 0 {
		return usual
	}
	actual := usual &^ (cmd.Stale | cmd.MayReplicate)
	if f&noWrites == 0 {
		actual |= cmd.Write
	}
	if f&(noWrites|allowOOM) == 0 {
		actual |= cmd.DenyOOM
	}
	if f&allowStale != 0 {
		actual |= cmd.Stale
	}
	return actual
}

func hasShebang(text []byte) bool { return bytes.HasPrefix(text, []byte("#!")) }

// shebangEnd returns where the first line ends, or -1. The source starts with
// that line's break, so that errors have the right line numbers.
func shebangEnd(text []byte) int {
	if end := bytes.IndexAny(text, "\n\x00"); end >= 0 && text[end] == '\n' {
		return end
	}
	return -1
}

// parseScriptHeader reads "#!lua flags=a,b", if a script starts with it.
func parseScriptHeader(text []byte) (f flags, sourceStart int, err error) {
	if !hasShebang(text) {
		return 0, 0, nil
	}
	end := shebangEnd(text)
	if end < 0 {
		return 0, 0, cmd.Error("ERR Invalid script shebang")
	}
	parts, err := words.Split(text[:end])
	if err != nil {
		return 0, 0, cmd.Error("ERR Invalid engine in script shebang")
	}
	if string(parts[0]) != "#!lua" {
		return 0, 0, cmd.Errorf("ERR Unexpected engine in script shebang: %s", parts[0])
	}
	for _, option := range parts[1:] {
		list, isFlags := bytes.CutPrefix(option, []byte("flags="))
		if !isFlags {
			return 0, 0, cmd.Errorf("ERR Unknown lua shebang option: %s", option)
		}
		for name := range bytes.SplitSeq(list, []byte(",")) {
			if flag, known := flagNamed(string(name)); known {
				f |= flag
			} else if len(list) > 0 {
				return 0, 0, cmd.Errorf("ERR Unexpected flag in script shebang: %s", name)
			}
		}
	}
	return f | declared, end, nil
}

// parseLibraryHeader reads "#!lua name=library".
func parseLibraryHeader(code []byte) (name string, sourceStart int, err error) {
	const errInvalid cmd.Error = "ERR Invalid library metadata"
	if !hasShebang(code) {
		return "", 0, cmd.Error("ERR Missing library metadata")
	}
	end := shebangEnd(code)
	if end < 0 {
		return "", 0, errInvalid
	}
	parts, err := words.Split(code[:end])
	if err != nil {
		return "", 0, errInvalid
	}
	for i, option := range parts[1:] {
		key, value, hasValue := bytes.Cut(option, []byte("="))
		if !hasValue || !cmd.Is(key, "name") {
			return "", 0, cmd.Errorf("ERR Invalid metadata value given: %s", option)
		}
		if name = string(value); i > 0 {
			return "", 0, cmd.Error("ERR Invalid metadata value, name argument was given multiple times")
		}
	}
	switch engine := parts[0][len("#!"):]; {
	case len(parts) == 1:
		return "", 0, cmd.Error("ERR Library name was not given")
	case !isName(name):
		return "", 0, errBadName
	case !cmd.Is(engine, "lua"):
		return "", 0, cmd.Errorf("ERR Engine '%s' not found", engine)
	}
	return name, end, nil
}

// errBadName is for functions' names too.
const errBadName cmd.Error = "ERR Library names can only contain letters, numbers, or underscores(_) and must be at least one character long"

func isName(name string) bool {
	for _, c := range []byte(name) {
		if letter := c | 0x20; c != '_' && (c < '0' || c > '9') && (letter < 'a' || letter > 'z') {
			return false
		}
	}
	return name != ""
}
