package script

import (
	"strings"

	"redoubt/internal/lua"
)

// registerFunction is redis.register_function.
func (in *interpreter) registerFunction(l *lua.State) int {
	const functionBytes = 256 // in the catalog
	if in.loading == nil {
		raise(l, "ERR redis.register_function can only be called on FUNCTION LOAD command")
	}
	lib := in.loading.library
	f := &function{program: program{flags: declared}, library: lib}
	switch l.Top() {
	case 1:
		f.readNamedArgs(l)
	case 2:
		f.name = mustBeText(l, l.Arg(1), "first")
		f.body = mustBeFunction(l, l.Arg(2), "second")
	default:
		raise(l, "ERR wrong number of arguments to redis.register_function")
	}
	if l.Work(len(f.name)); !isName(f.name) {
		raise(l, string(errBadName))
	}
	if lib.functions[f.name] != nil {
		raise(l, "ERR Function already exists in the library")
	}
	// What Go keeps for the function is counted by keeping as much in the anchor.
	kept := l.NewTable(functionBytes/16, 0)
	lib.anchor.SetString(f.name, kept.Value())
	if kept.SetInt(1, f.body.Value()); f.description != nil {
		kept.SetInt(2, lua.String(*f.description))
	}
	lib.functions[f.name] = f
	return 0
}

func (f *function) readNamedArgs(l *lua.State) {
	args, hasName := l.Arg(1).Table(), false
	if args == nil {
		raise(l, "ERR calling redis.register_function with a single argument is only applicable to Lua table (representing named arguments).")
	}
	for key, v := range args.All() {
		name, isText := key.ToText()
		if !isText {
			raise(l, "ERR named argument key given to redis.register_function is not a string")
		}
		switch name = strings.ToLower(name); name {
		case "function_name":
			f.name, hasName = mustBeText(l, v, name), true
		case "description":
			f.description = new(mustBeText(l, v, name))
		case "callback":
			f.body = mustBeFunction(l, v, name)
		case "flags":
			f.flags |= readFlags(l, v.Table())
		default:
			raise(l, "ERR unknown argument given to redis.register_function")
		}
	}
	if !hasName {
		raise(l, "ERR redis.register_function must get a function name argument")
	}
	if f.body == nil {
		raise(l, "ERR redis.register_function must get a callback argument")
	}
}

func readFlags(l *lua.State, names *lua.Table) (all flags) {
	if names == nil {
		raise(l, "ERR flags argument to redis.register_function must be a table representing function flags")
	}
	for i := 1; !names.GetInt(i).IsNil(); i++ {
		flag, known := flagNamed(strings.ToLower(names.GetInt(i).Text()))
		if l.Work(1); !known {
			raise(l, "ERR unknown flag given")
		}
		all |= flag
	}
	return all
}

func mustBeText(l *lua.State, v lua.Value, argument string) string {
	text, ok := v.ToText()
	if !ok {
		raiseWrongType(l, argument, "string")
	}
	return text
}

func mustBeFunction(l *lua.State, v lua.Value, argument string) *lua.Function {
	if v.Function() == nil {
		raiseWrongType(l, argument, "function")
	}
	return v.Function()
}

func raiseWrongType(l *lua.State, argument, wanted string) {
	relation := " argument given to"
	if argument == "first" || argument == "second" {
		relation = " argument to"
	}
	raise(l, "ERR "+argument+relation+" redis.register_function must be a "+wanted)
}
