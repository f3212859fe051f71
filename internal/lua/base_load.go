package lua

import "errors"

func baseLoadString(l *State) int {
	source := l.CheckString(1)
	return l.returnLoaded(l.Compile(source, l.OptString(2, source)))
}

func baseLoad(l *State) int {
	name := l.OptString(2, "=(load)")
	reader := l.CheckFunction(1).Value()
	err := l.Protect(func() {
		source := l.NewBuilder()
		for piece := l.Call1(reader); !piece.IsNil(); piece = l.Call1(reader) {
			text, ok := piece.ToText()
			if !ok {
				l.Errorf("reader function must return a string")
			}
			if text == "" {
				break
			}
			source.AddString(text)
		}
		l.Push(source.Value())
	})
	if err != nil {
		return l.returnLoaded(nil, err)
	}
	return l.returnLoaded(l.Compile(l.Arg(l.Top()).Text(), name))
}

func (l *State) returnLoaded(chunk *Chunk, err error) int {
	if failure, ok := errors.AsType[*Error](err); ok {
		l.Push(Nil)
		return 1 + l.Return(failure.Value)
	}
	return l.Return(l.Load(chunk, l.globals).Value())
}
