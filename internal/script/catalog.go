package script

import (
	"maps"
	"slices"
	"strings"

	cmd "redoubt/internal/command"
	"redoubt/internal/lua"
)

type library struct {
	name      string
	code      []byte
	functions map[string]*function
	anchor    *lua.Table // in the registry, so that what the functions hold counts as in use
}

type function struct {
	program
	description *string
	library     *library
}

func inOrderOfName[T any](byName map[string]T) []T {
	sorted := make([]T, 0, len(byName))
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		sorted = append(sorted, byName[name])
	}
	return sorted
}

// catalog is libraries whose functions' names all differ, whatever their case.
type catalog struct {
	libraries map[string]*library
	functions map[string]*function // by their names in lower case
	codeBytes int64
}

func newCatalog() catalog {
	return catalog{libraries: map[string]*library{}, functions: map[string]*function{}}
}

func (c *catalog) sorted() []*library { return inOrderOfName(c.libraries) }

func (c *catalog) function(name []byte) *function {
	if f := c.functions[string(name)]; f != nil {
		return f
	}
	return c.functions[cmd.Lower(name)]
}

// checkClashes returns an error if a function of newcomers has the name of one that is to stay.
func (c *catalog) checkClashes(newcomers map[string]*library) error {
	for _, lib := range inOrderOfName(newcomers) {
		for _, f := range inOrderOfName(lib.functions) {
			if other := c.functions[strings.ToLower(f.name)]; other != nil && newcomers[other.library.name] == nil {
				return cmd.Errorf("ERR Function %s already exists", f.name)
			}
		}
	}
	return nil
}

func (c *catalog) add(lib *library) {
	c.libraries[lib.name] = lib
	c.codeBytes += int64(len(lib.code))
	for _, f := range inOrderOfName(lib.functions) { // of "f" and "F" in one library, always the same one wins
		c.functions[strings.ToLower(f.name)] = f
	}
}

func (c *catalog) remove(lib *library) {
	delete(c.libraries, lib.name)
	c.codeBytes -= int64(len(lib.code))
	for name := range lib.functions {
		delete(c.functions, strings.ToLower(name))
	}
}
