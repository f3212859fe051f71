package lualib

import (
	"strings"

	"redoubt/internal/lua"
	"redoubt/internal/lua/lualib/pattern"
)

// These keep the cache of patterns too small to be worth charging for.
const maxCachedPatterns, maxCachedPatternBytes = 64, 80

// patterns has the string functions that search. They share a matcher, so each
// is done with a match before it calls any Lua.
type patterns struct {
	matcher  pattern.Matcher
	compiled map[string]*pattern.Pattern
}

// compile returns a pattern that does not count as memory in use, and so must
// not be kept while Lua runs.
func (p *patterns) compile(l *lua.State, text string) *pattern.Pattern {
	if compiled := p.compiled[text]; compiled != nil {
		return compiled
	}
	l.Work(4 * len(text))
	l.Charge(pattern.Bytes(text))
	if len(text) > maxCachedPatternBytes {
		return pattern.Compile(text)
	}
	if p.compiled == nil || len(p.compiled) == maxCachedPatterns {
		p.compiled = map[string]*pattern.Pattern{}
	}
	text = strings.Clone(text) // it may be part of something large
	p.compiled[text] = pattern.Compile(text)
	return p.compiled[text]
}

func (p *patterns) search(l *lua.State, compiled *pattern.Pattern, subject string, from int) bool {
	found, err := p.matcher.Find(compiled, subject, from)
	raiseIf(l, err)
	return found
}

// capture returns a capture of the last match. Without any, the first is the whole match.
func (p *patterns) capture(l *lua.State, compiled *pattern.Pattern, subject string, index int) (text string, position int) {
	kinds, span := compiled.Captures(), p.matcher.Whole
	switch {
	case index < len(kinds):
		if span = p.matcher.Captures[index]; kinds[index] == pattern.Position {
			return "", span.Start + 1
		}
		if kinds[index] == pattern.Unfinished {
			l.Errorf("unfinished capture")
		}
	case index > 0:
		raiseIf(l, pattern.ErrCaptureIndex)
	}
	return subject[span.Start:span.End], 0
}

func (p *patterns) pushCaptures(l *lua.State, compiled *pattern.Pattern, subject string, count int) int {
	for index := range count {
		if text, position := p.capture(l, compiled, subject, index); position > 0 {
			l.Push(lua.Int(position))
		} else {
			l.Push(l.NewString(text))
		}
	}
	return count
}

// pushMatch pushes the captures, or the whole match if there are none.
func (p *patterns) pushMatch(l *lua.State, compiled *pattern.Pattern, subject string) int {
	return p.pushCaptures(l, compiled, subject, max(1, len(compiled.Captures())))
}

func searchArguments(l *lua.State) (subject, text string, from int) {
	subject, text = l.CheckString(1), l.CheckString(2)
	return subject, text, min(max(absolute(l.OptInteger(3, 1), subject)-1, 0), len(subject))
}

func (p *patterns) find(l *lua.State) int {
	subject, text, from := searchArguments(l)
	l.Work(len(text))
	if l.Arg(4).Truthy() || pattern.IsPlain(text) {
		start := indexFrom(l, subject, text, from)
		if start < 0 {
			return l.Return(lua.Nil)
		}
		return pushSpan(l, pattern.Span{Start: start, End: start + len(text)})
	}
	compiled := p.compile(l, text)
	if !p.search(l, compiled, subject, from) {
		return l.Return(lua.Nil)
	}
	return pushSpan(l, p.matcher.Whole) + p.pushCaptures(l, compiled, subject, len(compiled.Captures()))
}

func pushSpan(l *lua.State, span pattern.Span) int {
	l.Push(lua.Int(span.Start + 1))
	l.Push(lua.Int(span.End))
	return 2
}

// indexFrom leaves only a short head to strings.Index, which on a long text can
// take quadratic time with no way to interrupt it.
func indexFrom(l *lua.State, subject, text string, from int) int {
	head := text[:min(len(text), lua.BytesPerWork)]
	for ; len(subject)-from >= len(text); from++ {
		skipped := strings.Index(subject[from:], head)
		if skipped < 0 {
			l.Work((len(subject) - from) / 4)
			break
		}
		l.Work(1 + skipped/4 + len(text)/lua.BytesPerWork)
		if from += skipped; strings.HasPrefix(subject[from:], text) {
			return from
		}
	}
	return -1
}

func (p *patterns) match(l *lua.State) int {
	subject, text, from := searchArguments(l)
	compiled := p.compile(l, text)
	if !p.search(l, compiled, subject, from) {
		return l.Return(lua.Nil)
	}
	return p.pushMatch(l, compiled, subject)
}

func (p *patterns) gmatch(l *lua.State) int {
	subject, text, from := l.CheckString(1), l.CheckString(2), 0
	if strings.HasPrefix(text, "^") { // which is no anchor here
		l.Charge(1 + len(text))
		text = "%" + text
	}
	next := func(l *lua.State) int {
		compiled := p.compile(l, text)
		if from > len(subject) || !p.search(l, compiled, subject, from) {
			return 0
		}
		from = max(p.matcher.Whole.End, p.matcher.Whole.Start+1)
		return p.pushMatch(l, compiled, subject)
	}
	return l.Return(l.NewFunction(next, l.Arg(1), lua.String(text)).Value())
}

func (p *patterns) gsub(l *lua.State) int {
	subject, text, replacement := l.CheckString(1), l.CheckString(2), l.Arg(3)
	limit := l.OptInt(4, min(len(subject)+1, lua.MaxStringBytes))
	isTemplate := replacement.IsString() || replacement.IsNumber()
	if !isTemplate && replacement.Table() == nil && replacement.Function() == nil {
		l.ArgError(3, "string/function/table expected")
	}
	compiled := p.compile(l, text)
	b := l.NewBuilder()
	count, copied := 0, 0
	for from := 0; count < limit && from <= len(subject) && p.search(l, compiled, subject, from); {
		whole := p.matcher.Whole
		b.AddString(subject[copied:whole.Start])
		if isTemplate {
			p.addTemplate(l, &b, compiled, subject, l.CheckString(3))
		} else {
			addReplacement(l, &b, p.lookUp(l, compiled, subject, replacement), subject[whole.Start:whole.End])
			compiled = p.compile(l, text)
		}
		count, copied, from = count+1, whole.End, max(whole.End, whole.Start+1)
		if compiled.Anchored() {
			break
		}
	}
	if count == 0 {
		b.Discard()
		l.Push(l.Arg(1))
	} else {
		b.AddString(subject[copied:])
		l.Push(b.Value())
	}
	l.Push(lua.Int(count))
	return 2
}

func (p *patterns) addTemplate(l *lua.State, b *lua.Builder, compiled *pattern.Pattern, subject, template string) {
	for {
		l.Work(2)
		text, rest, found := strings.Cut(template, "%")
		b.AddString(text)
		switch {
		case !found:
			return
		case rest == "":
			b.AddByte(0) // C's terminator is what gets escaped
			return
		case rest[0] == '0':
			b.AddString(subject[p.matcher.Whole.Start:p.matcher.Whole.End])
		case !isDigit(rest[0]):
			b.AddByte(rest[0])
		default:
			if text, position := p.capture(l, compiled, subject, int(rest[0]-'1')); position > 0 {
				b.AddNumber(float64(position))
			} else {
				b.AddString(text)
			}
		}
		template = rest[1:]
	}
}

// lookUp asks a table or a function what replaces the last match.
func (p *patterns) lookUp(l *lua.State, compiled *pattern.Pattern, subject string, source lua.Value) lua.Value {
	if source.Table() != nil {
		p.pushCaptures(l, compiled, subject, 1)
		return l.Index(source, l.Pop())
	}
	l.Push(source)
	l.Call(p.pushMatch(l, compiled, subject), 1)
	return l.Pop()
}

func addReplacement(l *lua.State, b *lua.Builder, replacement lua.Value, original string) {
	if !replacement.Truthy() {
		b.AddString(original)
	} else if !addText(b, replacement) {
		l.Errorf("invalid replacement value (a %s)", replacement.Type())
	}
}
