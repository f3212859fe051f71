package lua

// OpenDeprecated adds getfenv, setfenv and newproxy to the globals. Redis hides
// them by default: with the first two, one script can change what another does.
func (l *State) OpenDeprecated() {
	l.globals.Register("getfenv", baseGetfenv)
	l.globals.Register("setfenv", baseSetfenv)
	l.globals.Register("newproxy", baseNewProxy)
}

// functionMeant returns the function that the first argument is, or whose level it is.
func (l *State) functionMeant(level func() int) *Function {
	if f := l.Arg(1).Function(); f != nil {
		return f
	}
	n := level()
	if n < 0 {
		l.ArgError(1, "level must be non-negative")
	}
	call, exists := l.frameAt(n)
	if !exists {
		l.ArgError(1, "invalid level")
	}
	if call == nil {
		l.Errorf("no function environment for tail call at level %d", n)
	}
	return call.function
}

func baseGetfenv(l *State) int {
	if f := l.functionMeant(func() int { return l.OptInt(1, 1) }); f.native == nil {
		return l.Return(f.env.Value())
	}
	return l.Return(l.env.Value())
}

func baseSetfenv(l *State) int {
	env := l.CheckTable(2)
	f := l.functionMeant(func() int { return l.CheckInt(1) })
	if level, ok := l.Arg(1).ToNumber(); ok && level == 0 {
		l.env = env
		return 0
	}
	if f.native != nil {
		l.Errorf("'setfenv' cannot change environment of given object")
	}
	f.env = env
	return l.Return(f.Value())
}

// baseNewProxy makes a userdata with no metatable, a new one, or that of another.
func baseNewProxy(l *State) int {
	l.Charge(userdataBytes)
	proxy := &userdata{}
	switch model := l.Arg(1); {
	case !model.Truthy():
	case model.Type() == TypeBoolean:
		proxy.meta = l.NewTable(0, 0)
	case model.userdata() != nil && model.userdata().meta != nil:
		proxy.meta = model.userdata().meta
	default:
		l.ArgError(1, "boolean or proxy expected")
	}
	return l.Return(object(proxy, TypeUserdata))
}
