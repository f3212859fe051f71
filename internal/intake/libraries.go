package intake

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"redoubt/internal/command"
	"redoubt/internal/rdb"
	"redoubt/internal/words"
)

// The target is to have the libraries of all sources together. Passing FUNCTION
// commands on would not give that, since one source's FLUSH would take the others'.

func (s *source) addLibrary(code []byte) error {
	heading, _, _ := bytes.Cut(code, []byte("\n"))
	settings, _ := words.Split(heading) // the source has accepted it
	for _, setting := range settings {
		if key, name, _ := strings.Cut(string(setting), "="); strings.EqualFold(key, "name") {
			s.libraries[name] = string(code)
			return nil
		}
	}
	return fmt.Errorf("the function library that starts with %.60q has no name", heading)
}

// changeLibraries applies a FUNCTION command of the stream to the source's own.
func (s *source) changeLibraries(args [][]byte) error {
	last := args[len(args)-1]
	switch subcommand := command.Lower(args[min(1, len(args)-1)]); {
	case subcommand == "load":
		return s.addLibrary(last)
	case subcommand == "delete":
		delete(s.libraries, string(last))
	case subcommand == "flush":
		clear(s.libraries)
	case subcommand == "restore" && len(args) > 2:
		if command.Is(last, "flush") {
			clear(s.libraries)
		}
		codes, err := rdb.ReadLibrariesPayload(args[2])
		for i := 0; i < len(codes) && err == nil; i++ {
			err = s.addLibrary(codes[i])
		}
		return err
	default:
		return errUnknown(args)
	}
	return nil
}

// allLibraries prefers the first source. Sources rightly differ while a new version is being loaded into each.
func allLibraries(sources []*source) (all map[string]string, conflict error) {
	all, origins := map[string]string{}, map[string]string{}
	for _, s := range sources {
		for name, code := range s.libraries {
			if other, isKnown := all[name]; !isKnown {
				all[name], origins[name] = code, s.name
			} else if other != code {
				conflict = fmt.Errorf("%s and %s have different function libraries named %q", origins[name], s.name, name)
			}
		}
	}
	return all, conflict
}

// sendLibraries brings the target level with the sources. The caller holds the target's lock.
func (j *job) sendLibraries(ctx context.Context) error {
	wanted, _ := allLibraries(j.sources)
	for name := range j.libraries {
		if wanted[name] == "" {
			if err := j.target.broadcast(ctx, 0, "FUNCTION", "DELETE", name); err != nil {
				return err
			}
		}
	}
	var changed [][]byte
	for _, name := range slices.Sorted(maps.Keys(wanted)) {
		if wanted[name] != j.libraries[name] {
			changed = append(changed, []byte(wanted[name]))
		}
	}
	if j.libraries = wanted; len(changed) == 0 {
		return nil
	}
	// They go together, as a function may have passed from one to another.
	return j.target.broadcast(ctx, 0, "FUNCTION", "RESTORE", string(rdb.AppendLibrariesPayload(nil, changed)), "REPLACE")
}
