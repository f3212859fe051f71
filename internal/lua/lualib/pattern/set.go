package pattern

type byteSet [4]uint64

func (s *byteSet) has(b byte) bool { return s[b/64]>>(b%64)&1 != 0 }

func (s *byteSet) addRange(low, high byte) {
	for b := int(low); b <= int(high); b++ {
		s[b/64] |= 1 << (b % 64)
	}
}

func (s *byteSet) addSet(other *byteSet) {
	for i := range s {
		s[i] |= other[i]
	}
}

func (s byteSet) complement() byteSet { return byteSet{^s[0], ^s[1], ^s[2], ^s[3]} }

// span returns where the run of members that starts at from ends.
func (s *byteSet) span(subject string, from int) int {
	if s == &anyByte {
		return len(subject)
	}
	for from < len(subject) && s.has(subject[from]) {
		from++
	}
	return from
}

// ranges reads pairs of bytes, each the two ends of a range.
func ranges(ends string) (s byteSet) {
	for ; ends != ""; ends = ends[2:] {
		s.addRange(ends[0], ends[1])
	}
	return s
}

var (
	anyByte = ranges("\x00\xff")
	digits  = ranges("09")
	magic   = ranges("$%((*+-.??[[^^")

	singles = func() (sets [256]byteSet) {
		for b := range sets {
			sets[b].addRange(byte(b), byte(b))
		}
		return sets
	}()

	// escapes gives the meaning of each byte after a percent sign, in the C locale.
	escapes = func() [256]byteSet {
		sets := singles
		for letter, ends := range map[byte]string{
			'a': "AZaz", 'c': "\x00\x1f\x7f\x7f", 'd': "09", 'l': "az", 'p': "!/:@[`{~",
			's': "\t\r  ", 'u': "AZ", 'w': "09AZaz", 'x': "09AFaf", 'z': "\x00\x00",
		} {
			sets[letter] = ranges(ends)
			sets[letter-'a'+'A'] = sets[letter].complement()
		}
		return sets
	}()
)

// parseSet reads whatever stands for one byte at the start of text. It returns
// nil for a bracket that is never closed.
func parseSet(text string) (set *byteSet, length int) {
	switch text[0] {
	case '.':
		return &anyByte, 1
	case '%':
		return &escapes[text[1]], 2
	case '[':
		return parseBrackets(text)
	}
	return &singles[text[0]], 1
}

func parseBrackets(text string) (set *byteSet, length int) {
	start := 1
	negated := len(text) > 1 && text[1] == '^'
	if negated {
		start++
	}
	end := closingBracket(text, start)
	if end < 0 {
		return nil, 0
	}
	set = new(byteSet)
	for i := start; i < end; {
		switch {
		case text[i] == '%':
			set.addSet(&escapes[text[i+1]])
			i += 2
		case i+2 < end && text[i+1] == '-':
			set.addRange(text[i], text[i+2])
			i += 3
		default:
			set.addSet(&singles[text[i]])
			i++
		}
	}
	if negated {
		*set = set.complement()
	}
	return set, end + 1
}

// closingBracket skips the first member, which may itself be a bracket.
func closingBracket(text string, start int) int {
	for i := start; i < len(text); i++ {
		if text[i] == '%' {
			i++
		} else if text[i] == ']' && i > start {
			return i
		}
	}
	return -1
}
