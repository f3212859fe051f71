package script

import (
	"container/list"

	cmd "redoubt/internal/command"
)

// cache holds compiled scripts. Those of SCRIPT LOAD have a shelf of their own,
// so that no flood of one-off EVALs can push them out.
type cache struct {
	byText, bySHA     map[string]*cached
	evaluated, loaded *shelf
}

type cached struct {
	program
	text  string
	bytes int64
	shelf *shelf
	place *list.Element
}

// shelf is scripts with the most recently used in front.
type shelf struct {
	scripts              list.List
	bytes                int64
	maxScripts, maxBytes int64
}

func newCache() cache {
	return cache{
		byText: map[string]*cached{}, bySHA: map[string]*cached{},
		evaluated: &shelf{maxScripts: 10_000, maxBytes: 64 << 20},
		loaded:    &shelf{maxScripts: 1_000_000, maxBytes: 256 << 20},
	}
}

func (c *cache) bytes() int64 { return c.evaluated.bytes + c.loaded.bytes }

// room leaves a running script half of the interpreter's memory, with both shelves full.
func (s *shelf) room(memoryBytes int64) int64 { return min(s.maxBytes, memoryBytes/4) }

func (s *shelf) isOverfull(memoryBytes int64) bool {
	return int64(s.scripts.Len()) > s.maxScripts || s.bytes > s.room(memoryBytes)
}

func (c *cache) isOverfull(memoryBytes int64) bool {
	return c.evaluated.isOverfull(memoryBytes) || c.loaded.isOverfull(memoryBytes)
}

// put adds a script, or moves it.
func (c *cache) put(s *cached, on *shelf) {
	if s.shelf != nil {
		c.remove(s)
	}
	c.byText[s.text], c.bySHA[s.name] = s, s
	s.shelf, s.place = on, on.scripts.PushFront(s)
	on.bytes += s.bytes
}

func (c *cache) remove(s *cached) {
	delete(c.byText, s.text)
	delete(c.bySHA, s.name)
	s.shelf.scripts.Remove(s.place)
	s.shelf.bytes -= s.bytes
	s.shelf, s.place = nil, nil
}

func (c *cache) trim(memoryBytes int64) {
	for _, s := range []*shelf{c.evaluated, c.loaded} {
		for s.isOverfull(memoryBytes) {
			c.remove(s.scripts.Back().Value.(*cached))
		}
	}
}

func (s *cached) touch() { s.shelf.scripts.MoveToFront(s.place) }

const shaDigits = 40

// withSHA takes the digits in either case.
func (c *cache) withSHA(sha []byte) *cached {
	if s := c.bySHA[string(sha)]; s != nil || len(sha) != shaDigits {
		return s
	}
	return c.bySHA[cmd.Lower(sha)]
}
