package streamcmd

import (
	"strconv"

	cmd "redoubt/internal/command"
	"redoubt/internal/types/stream"
)

// effect builds a command for the log without allocating. It uses the
// Context's Scratch, so only one may be under way.
type effect struct {
	c     *cmd.Context
	args  [usualIDs + 16][]byte
	count int
}

func newEffect(c *cmd.Context) effect {
	c.Scratch = c.Scratch[:0]
	return effect{c: c}
}

func (e *effect) add(args ...[]byte) { e.count += copy(e.args[e.count:], args) }

// addScratch adds what extended has beyond Scratch.
func (e *effect) addScratch(extended []byte) {
	e.add(extended[len(e.c.Scratch):])
	e.c.Scratch = extended
}

func (e *effect) addWord(word string) { e.addScratch(append(e.c.Scratch, word...)) }
func (e *effect) addID(id stream.ID)  { e.addScratch(id.Append(e.c.Scratch)) }

func (e *effect) addOption(keyword string, n int64) {
	e.addWord(keyword)
	e.addScratch(strconv.AppendInt(e.c.Scratch, n, 10))
}

// log logs the command, with any number of further arguments.
func (e *effect) log(name string, rest ...[]byte) {
	e.c.Log(name, append(e.args[:e.count], rest...)...)
}
