package command

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Family is the commands of one group of the documentation.
type Family struct {
	Group    string
	Commands []Spec
}

// maxNameBytes bounds a real name, with its parent's.
const maxNameBytes = 48

// Table finds commands by name.
type Table struct {
	byName      map[string]*Spec // subcommands too, as "parent|name"
	byCall      map[string]*Spec // what requests may start with, after any renaming
	longestCall int
	top         []*Spec
	all         []*Spec
}

// NewTable copies the commands of some families, and completes their Specs.
func NewTable(families ...Family) *Table {
	t := &Table{byName: make(map[string]*Spec), byCall: make(map[string]*Spec)}
	for _, family := range families {
		for _, spec := range family.Commands {
			t.top = append(t.top, &spec)
			t.add(&spec, family.Group, spec.Name)
			t.answerTo(spec.Name, &spec)
		}
	}
	return t
}

func (t *Table) add(spec *Spec, group, fullName string) {
	if t.byName[fullName] != nil {
		panic("command declared twice: " + fullName)
	}
	spec.ID, spec.FullName, spec.Group = len(t.all), fullName, group
	if spec.Categories |= spec.Flags.impliedCategories(); spec.Flags&RunsScript != 0 {
		spec.Categories &^= reads // +@read must not let a user run scripts
	}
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

func (t *Table) answerTo(name string, spec *Spec) {
	t.byCall[name], t.longestCall = spec, max(t.longestCall, len(name))
}

// The errors of Rename. They name nothing, as a new name is a secret.
var (
	ErrNoSuchCommand = errors.New("there is no such command")
	ErrNameTaken     = errors.New("the new name is that of another command")
)

// Rename changes what requests must call a command, or takes it away if to is
// empty. Find, and all that the command logs, keep its real name. The table must not be in use yet.
func (t *Table) Rename(from, to string) error {
	from, to = Lower([]byte(from)), Lower([]byte(to))
	spec := t.byCall[from]
	switch {
	case spec == nil:
		return ErrNoSuchCommand
	case to != from && t.byCall[to] != nil:
		return ErrNameTaken
	}
	delete(t.byCall, from)
	if to == "" {
		t.top = slices.DeleteFunc(t.top, func(other *Spec) bool { return other == spec })
		return nil
	}
	t.answerTo(to, spec)
	spec.runAs([]byte(strings.ToUpper(spec.Name)))
	return nil
}

// runAs puts a name into each request just before it runs. Doing so when it is
// resolved would let the next request of a batch get by with that name.
func (s *Spec) runAs(name []byte) {
	if run := s.Run; run != nil {
		s.Run = func(c *Context) error {
			c.Args[0] = name
			return run(c)
		}
	}
	for i := range s.Subcommands {
		s.Subcommands[i].runAs(name)
	}
}

// Commands returns the commands that can be called, without their subcommands.
func (t *Table) Commands() []*Spec { return t.top }

// All returns commands and subcommands, indexed by ID.
func (t *Table) All() []*Spec { return t.all }

// Find returns the command with this full and real name, in any case, or nil.
func (t *Table) Find(fullName []byte) *Spec { return t.find("", fullName) }

func (t *Table) find(parent string, name []byte) *Spec {
	var room [maxNameBytes]byte
	if len(parent)+1+len(name) > len(room) {
		return nil
	}
	lower := room[:0]
	if parent != "" {
		lower = append(append(lower, parent...), '|')
	}
	return t.byName[string(appendLower(lower, name))]
}

// Resolve returns the command that a request names, or nil.
func (t *Table) Resolve(args [][]byte) *Spec {
	spec := t.called(args[0])
	if spec != nil && spec.Subcommands != nil && len(args) > 1 {
		return t.find(spec.Name, args[1])
	}
	return spec
}

func (t *Table) called(name []byte) *Spec {
	if len(name) > t.longestCall {
		return nil
	}
	var room [maxNameBytes]byte
	return t.byCall[string(appendLower(room[:0], name))]
}

func appendLower(to, name []byte) []byte {
	for _, b := range name {
		to = append(to, toLower(b))
	}
	return to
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
	if parent := t.called(args[0]); parent != nil && parent.Subcommands != nil {
		return Errorf("ERR unknown subcommand '%s'. Try %s HELP.", excerpt(args[1], maxQuotedBytes), bytes.ToUpper(args[0]))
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
		Name: "help", Arity: 2, Flags: Loading | Stale, Categories: parent.Subcommands[0].Categories & (OnConnection | OnKeyspace | OnStreams | OnScripts),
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
