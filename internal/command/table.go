package command

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
)

// Family is the commands of one group of the documentation.
type Family struct {
	Group    string
	Commands []Spec
}

// Table finds commands by name.
type Table struct {
	byName map[string]*Spec // subcommands too, as "parent|name"
	top    []*Spec
	all    []*Spec
}

// NewTable copies the commands of some families, and completes their Specs.
func NewTable(families ...Family) *Table {
	t := &Table{byName: make(map[string]*Spec)}
	for _, family := range families {
		for _, spec := range family.Commands {
			t.top = append(t.top, &spec)
			t.add(&spec, family.Group, spec.Name)
		}
	}
	return t
}

func (t *Table) add(spec *Spec, group, fullName string) {
	if t.byName[fullName] != nil {
		panic("command declared twice: " + fullName)
	}
	spec.ID, spec.FullName, spec.Group = len(t.all), fullName, group
	spec.Categories |= spec.Flags.impliedCategories()
	if slices.ContainsFunc(spec.Keys, KeySpec.IsMovable) {
		spec.Flags |= MovableKeys
	}
	t.byName[fullName] = spec
	t.all = append(t.all, spec)

	if spec.Subcommands != nil {
		spec.Subcommands = append(slices.Clone(spec.Subcommands), helpFor(spec))
	}
	for i := range spec.Subcommands {
		t.add(&spec.Subcommands[i], group, fullName+"|"+spec.Subcommands[i].Name)
	}
}

// Commands returns the commands, without their subcommands.
func (t *Table) Commands() []*Spec { return t.top }

// All returns commands and subcommands, indexed by ID.
func (t *Table) All() []*Spec { return t.all }

// Find returns the command with this full name, in any case, or nil.
func (t *Table) Find(fullName []byte) *Spec { return t.find("", fullName) }

func (t *Table) find(parent string, name []byte) *Spec {
	var room [48]byte
	if len(parent)+1+len(name) > len(room) {
		return nil
	}
	lower := room[:0]
	if parent != "" {
		lower = append(append(lower, parent...), '|')
	}
	for _, b := range name {
		lower = append(lower, toLower(b))
	}
	return t.byName[string(lower)]
}

// Resolve returns the command that a request names, or nil.
func (t *Table) Resolve(args [][]byte) *Spec {
	spec := t.Find(args[0])
	switch {
	case spec == nil || spec.IsSubcommand():
		return nil
	case spec.Subcommands != nil && len(args) > 1:
		return t.find(spec.Name, args[1])
	}
	return spec
}

// IsSubcommand reports whether the command has a parent.
func (s *Spec) IsSubcommand() bool { return len(s.FullName) > len(s.Name) }

// Refusal returns the error for a request that resolved to spec, if it names
// no command or has the wrong number of arguments.
func (t *Table) Refusal(spec *Spec, args [][]byte) error {
	switch {
	case spec == nil:
		return t.unknown(args)
	case !spec.Accepts(len(args)):
		return WrongArity(spec.FullName)
	}
	return nil
}

const maxQuotedBytes = 128

func (t *Table) unknown(args [][]byte) error {
	if parent := t.Find(args[0]); parent != nil && parent.Subcommands != nil {
		return Errorf("ERR unknown subcommand '%s'. Try %s HELP.", excerpt(args[1], maxQuotedBytes), strings.ToUpper(parent.Name))
	}
	var quoted []byte
	for _, arg := range args[1:] {
		if len(quoted) >= maxQuotedBytes {
			break
		}
		quoted = fmt.Appendf(quoted, "'%s' ", excerpt(arg, maxQuotedBytes-len(quoted)))
	}
	return Errorf("ERR unknown command '%s', with args beginning with: %s", excerpt(args[0], maxQuotedBytes), quoted)
}

// Quotable returns an argument as Redis shows it in an error: up to a zero byte.
func Quotable(arg []byte) []byte {
	text, _, _ := bytes.Cut(arg, []byte{0})
	return text
}

func excerpt(arg []byte, maxBytes int) []byte { return Quotable(arg[:min(len(arg), maxBytes)]) }

func helpFor(parent *Spec) Spec {
	return Spec{
		Name: "help", Arity: 2, Flags: Loading | Stale, Categories: parent.Subcommands[0].Categories & OnConnection,
		Summary: "List the subcommands.",
		Run: func(c *Context) error {
			c.Reply.Array(1 + 2*len(parent.Subcommands))
			c.Reply.Status(strings.ToUpper(parent.Name) + " <subcommand> [<arg> [value] [opt] ...]. Subcommands are:")
			for _, sub := range parent.Subcommands {
				c.Reply.Status(strings.TrimSpace(strings.ToUpper(sub.Name) + " " + sub.Syntax))
				c.Reply.Status("    " + sub.Summary)
			}
			return nil
		},
	}
}
