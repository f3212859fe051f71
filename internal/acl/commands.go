package acl

import (
	"slices"
	"strings"

	"redoubt/internal/command"
)

// A commandSet keeps its rules as well as their result, since they may name
// commands that only a later version has.
type commandSet struct {
	startsFull bool
	rules      []commandRule

	// Both are by Spec.ID.
	allowed        []bool
	firstArguments map[int][]string // with which a command is allowed nonetheless
}

type commandRule struct {
	allows bool
	name   string // "@category", "command", "command|subcommand" or "command|argument", in lower case
}

func (c *commandSet) isAll() bool { return !slices.Contains(c.allowed, false) }

func (c *commandSet) add(rule commandRule, table *command.Table) error {
	if err := rule.check(table); err != nil {
		return err
	}
	c.rules = append(c.rules, rule)
	return nil
}

func (r commandRule) check(table *command.Table) error {
	if category, isCategory := strings.CutPrefix(r.name, "@"); isCategory {
		if _, known := Category(category); !known {
			return errUnknownName
		}
		return nil
	}
	exists := func(name string) bool { return table.Find([]byte(name)) != nil || slices.Contains(absent, name) }
	if exists(r.name) {
		return nil
	}
	bar := strings.LastIndexByte(r.name, '|')
	if bar < 0 || !r.allows || !exists(r.name[:bar]) {
		return errUnknownName
	}
	switch parent, argument := r.name[:bar], r.name[bar+1:]; {
	case strings.Contains(parent, "|"):
		return errNestedArgument
	case argument == "":
		return errSyntax
	case exists(parent + "|help"): // which every command with subcommands has
		return errUnknownName
	case hasBlank(argument):
		return errSyntax
	}
	return nil
}

// Category returns the category with this name, which is in lower case.
func Category(name string) (category command.Categories, known bool) {
	at := slices.Index(command.AllCategories.Names(), name)
	return 1 << max(at, 0), at >= 0
}

func (c *commandSet) settle(table *command.Table) {
	c.dropOverruled()
	c.allowed, c.firstArguments = slices.Repeat([]bool{c.startsFull}, len(table.All())), make(map[int][]string)
	for _, rule := range c.rules {
		parent, argument, _ := strings.Cut(rule.name, "|")
		if name, isCategory := strings.CutPrefix(rule.name, "@"); isCategory {
			category, _ := Category(name)
			for _, spec := range table.All() {
				if spec.Categories&category != 0 {
					c.set(spec, rule.allows)
				}
			}
		} else if spec := table.Find([]byte(rule.name)); spec != nil {
			c.set(spec, rule.allows)
		} else if spec := table.Find([]byte(parent)); spec != nil && spec.Subcommands == nil {
			c.firstArguments[spec.ID] = append(c.firstArguments[spec.ID], argument)
		}
	}
}

// dropOverruled removes each rule that a later one about the same name, or about its parent, replaces.
func (c *commandSet) dropOverruled() {
	var kept []commandRule
	later := make(map[string]bool)
	for _, rule := range slices.Backward(c.rules) {
		if parent, _, _ := strings.Cut(rule.name, "|"); !later[rule.name] && !later[parent] {
			later[rule.name], kept = true, append(kept, rule)
		}
	}
	slices.Reverse(kept)
	c.rules = kept
}

func (c *commandSet) set(spec *command.Spec, allowed bool) {
	c.allowed[spec.ID] = allowed
	delete(c.firstArguments, spec.ID)
	for i := range spec.Subcommands {
		c.allowed[spec.Subcommands[i].ID] = allowed
	}
}

func (c *commandSet) allows(spec *command.Spec, args [][]byte) bool {
	if c.allowed[spec.ID] || spec.Flags&command.NoAuth != 0 {
		return true
	}
	return len(args) > 1 && slices.ContainsFunc(c.firstArguments[spec.ID], func(first string) bool { return command.Is(args[1], first) })
}

func (c *commandSet) describe() []string {
	rules := []string{choose(c.startsFull, "+@all", "-@all")}
	for _, rule := range c.rules {
		rules = append(rules, choose(rule.allows, "+", "-")+rule.name)
	}
	return rules
}

// absent is the commands of Redis that rules may name, although the table lacks them.
var absent = []string{"module|load", "module|loadex", "module|unload"}
