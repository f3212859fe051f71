// Package glob matches the patterns of Redis's KEYS, SCAN and CONFIG GET.
//
//	?       any byte
//	*       any run of bytes
//	[a-c_]  one of these bytes; [^a-c_] any other
//	\x      x itself
//
// Every pattern is valid, with Redis's reading of the odd ones: an unclosed
// class ends with the pattern, a range may run backwards or end in "]", and a
// final backslash is itself. Only the empty pattern matches empty text; KEYS
// and SCAN return an empty key for "*" because they do not match it at all.
//
// Everything but a star takes exactly one byte, so after a mismatch only the
// latest star need take more. That bounds the time by pattern × text with no
// stack or heap, where trying every star recursively is exponential.
package glob

// Match reports whether pattern matches the whole of text.
func Match(pattern, text []byte) bool { return match(pattern, text, false) }

// MatchFold is Match without regard to ASCII case, except for a byte that is
// escaped inside a class.
func MatchFold(pattern, text []byte) bool { return match(pattern, text, true) }

func match(pattern, text []byte, fold folding) bool {
	if len(text) == 0 {
		return len(pattern) == 0
	}
	var afterStar, textAtStar []byte
	for len(text) > 0 {
		if len(pattern) > 0 {
			if pattern[0] == '*' {
				if pattern = skipStars(pattern); len(pattern) == 0 {
					return true
				}
				afterStar, textAtStar = pattern, text
			}
			if rest, ok := matchByte(pattern, text[0], fold); ok {
				pattern, text = rest, text[1:]
				continue
			}
		}
		if afterStar == nil {
			return false
		}
		textAtStar = textAtStar[1:]
		pattern, text = afterStar, textAtStar
	}
	return len(skipStars(pattern)) == 0
}

func skipStars(pattern []byte) []byte {
	for len(pattern) > 0 && pattern[0] == '*' {
		pattern = pattern[1:]
	}
	return pattern
}

// matchByte holds c against the first item of pattern, which is not a star.
func matchByte(pattern []byte, c byte, fold folding) (rest []byte, ok bool) {
	switch {
	case pattern[0] == '?':
		return pattern[1:], true
	case pattern[0] == '[':
		return matchClass(pattern[1:], c, fold)
	case pattern[0] == '\\' && len(pattern) > 1:
		pattern = pattern[1:]
	}
	return pattern[1:], fold.apply(pattern[0]) == fold.apply(c)
}

// matchClass holds c against the class whose "[" came just before class.
func matchClass(class []byte, c byte, fold folding) (rest []byte, ok bool) {
	negated := len(class) > 0 && class[0] == '^'
	if negated {
		class = class[1:]
	}
	found := false
	for len(class) > 0 && class[0] != ']' {
		switch {
		case len(class) >= 2 && class[0] == '\\':
			found, class = found || class[1] == c, class[2:]
		case len(class) >= 3 && class[1] == '-':
			found, class = found || inRange(c, class[0], class[2], fold), class[3:]
		default:
			found, class = found || fold.apply(class[0]) == fold.apply(c), class[1:]
		}
	}
	return class[min(1, len(class)):], found != negated
}

// inRange orders bytes as signed, as C's char is on x86-64.
func inRange(c, from, to byte, fold folding) bool {
	if int8(from) > int8(to) {
		from, to = to, from
	}
	folded := int8(fold.apply(c))
	return int8(fold.apply(from)) <= folded && folded <= int8(fold.apply(to))
}

// folding says whether case is ignored.
type folding bool

func (fold folding) apply(c byte) byte {
	if fold && 'A' <= c && c <= 'Z' {
		return c + 'a' - 'A'
	}
	return c
}
