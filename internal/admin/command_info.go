package admin

import (
	"slices"
	"strings"

	cmd "redoubt/internal/command"
	"redoubt/internal/glob"
	"redoubt/internal/resp"
)

func (a *Admin) commandCount(c *cmd.Context) error {
	c.Reply.Int(len(a.Engine.Table().Commands()))
	return nil
}

// named returns the commands that follow a subcommand, with nil for an unknown one, or else all.
func (a *Admin) named(args [][]byte) (specs []*cmd.Spec) {
	if len(args) <= 2 {
		return slices.Clone(a.Engine.Table().Commands())
	}
	for _, name := range args[2:] {
		specs = append(specs, a.Engine.Table().Find(name))
	}
	return specs
}

func (a *Admin) commandInfo(c *cmd.Context) error {
	specs := a.named(c.Args)
	c.Reply.Array(len(specs))
	for _, spec := range specs {
		if spec == nil {
			c.Reply.Null()
		} else {
			writeInfo(&c.Reply, spec)
		}
	}
	return nil
}

func writeInfo(w *resp.Writer, spec *cmd.Spec) {
	w.Array(10)
	w.BulkString(spec.FullName)
	w.Int(spec.Arity)
	writeStatuses(w, "", spec.Flags.Names())
	first, last, step := fixedKeys(spec.Keys)
	w.Int(first)
	w.Int(last)
	w.Int(step)
	writeStatuses(w, "@", spec.Categories.Names())
	tips := strings.Fields(spec.Tips)
	w.Set(len(tips))
	w.BulkStrings(tips...)
	w.Set(len(spec.Keys))
	for i := range spec.Keys {
		writeKeySpec(w, &spec.Keys[i])
	}
	if len(spec.Subcommands) == 0 {
		w.Set(0)
		return
	}
	w.Array(len(spec.Subcommands))
	for i := range spec.Subcommands {
		writeInfo(w, &spec.Subcommands[i])
	}
}

func writeStatuses(w *resp.Writer, prefix string, names []string) {
	w.Set(len(names))
	for _, name := range names {
		w.Status(prefix + name)
	}
}

// fixedKeys describes, for clients older than key specs, the keys whose places are always the same.
func fixedKeys(keys []cmd.KeySpec) (first, last, step int) {
	for _, k := range keys {
		if k.IsMovable() {
			continue
		}
		if first == 0 {
			first, step = k.Index, k.Step
		}
		if last = k.Last; last >= 0 {
			last += k.Index
		}
	}
	return first, last, step
}

func writeKeySpec(w *resp.Writer, k *cmd.KeySpec) {
	w.Map(3)
	w.BulkString("flags")
	writeStatuses(w, "", k.Use.Names())
	isUnknown := k.Find != nil && k.Keyword == ""
	switch {
	case isUnknown:
		writeSearch(w, "begin_search", "unknown")
	case k.Keyword != "":
		writeSearch(w, "begin_search", "keyword", "keyword", k.Keyword, "startfrom", k.Index)
	default:
		writeSearch(w, "begin_search", "index", "index", k.Index)
	}
	switch {
	case isUnknown:
		writeSearch(w, "find_keys", "unknown")
	case k.Counted:
		writeSearch(w, "find_keys", "keynum", "keynumidx", 0, "firstkey", 1, "keystep", k.Step)
	default:
		writeSearch(w, "find_keys", "range", "lastkey", k.Last, "keystep", k.Step, "limit", k.Limit)
	}
}

func writeSearch(w *resp.Writer, step, kind string, fields ...any) {
	w.BulkString(step)
	w.Map(2)
	w.BulkStrings("type", kind, "spec")
	w.Map(len(fields) / 2)
	for _, field := range fields {
		if n, isNumber := field.(int); isNumber {
			w.Int(n)
		} else {
			w.BulkString(field.(string))
		}
	}
}

func (a *Admin) commandList(c *cmd.Context) error {
	passes, err := commandFilter(c.Args[2:])
	if err != nil {
		return err
	}
	var names []string
	for _, spec := range a.Engine.Table().All() {
		if passes(spec) {
			names = append(names, spec.FullName)
		}
	}
	c.Reply.Array(len(names))
	c.Reply.BulkStrings(names...)
	return nil
}

func commandFilter(options [][]byte) (func(*cmd.Spec) bool, error) {
	switch {
	case len(options) == 0:
		return func(*cmd.Spec) bool { return true }, nil
	case len(options) != 3 || !cmd.Is(options[0], "filterby"):
	case cmd.Is(options[1], "module"):
		return func(*cmd.Spec) bool { return false }, nil
	case cmd.Is(options[1], "aclcat"):
		category := cmd.Lower(options[2])
		return func(spec *cmd.Spec) bool { return slices.Contains(spec.Categories.Names(), category) }, nil
	case cmd.Is(options[1], "pattern"):
		return func(spec *cmd.Spec) bool { return glob.MatchFold(options[2], []byte(spec.FullName)) }, nil
	}
	return nil, cmd.ErrSyntax
}

func (a *Admin) commandKeys(withFlags bool) func(*cmd.Context) error {
	return func(c *cmd.Context) error {
		args := c.Args[2:]
		spec := a.Engine.Table().Resolve(args)
		switch {
		case spec == nil:
			return cmd.Error("ERR Invalid command specified")
		case len(spec.Keys) == 0 || spec.Keys[0].Use&cmd.NotKey != 0:
			return cmd.Error("ERR The command has no key arguments")
		case !spec.Accepts(len(args)):
			return cmd.Error("ERR Invalid number of arguments specified for command")
		}
		start, count := c.Reply.Mark(), 0
		for _, k := range spec.Keys {
			first, last, step, valid := k.Locate(args)
			if !valid && spec.Flags&cmd.NoMandatoryKeys == 0 {
				return cmd.Error("ERR Invalid arguments specified for command")
			}
			if k.UseIn != nil {
				k.Use = k.UseIn(args)
			}
			for at := first; at <= last; at, count = at+step, count+1 {
				if !withFlags {
					c.Reply.Bulk(args[at])
					continue
				}
				c.Reply.Array(2)
				c.Reply.Bulk(args[at])
				writeStatuses(&c.Reply, "", k.Use.Names())
			}
		}
		c.Reply.Insert(start, func() { c.Reply.Array(count) })
		return nil
	}
}
