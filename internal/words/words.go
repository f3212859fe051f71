// Package words splits a line as Redis splits an inline command or a line of
// redis.conf, and quotes a word so that it survives that split.
//
// Blanks separate words. Double quotes allow \xHH, \n, \r, \t, \b and \a, and
// a backslash before anything else stands for that byte; in single quotes only
// \' is special. A quote may open in the middle of a word, but must close it.
// strconv.Unquote is no substitute: it refuses escapes that Redis accepts.
//
// Redis stops reading at a NUL byte. Here it is a byte like any other, so that
// the rest of a line is never dropped in silence.
package words

import (
	"encoding/hex"
	"errors"
	"strings"
)

// ErrUnbalancedQuotes reports a quote that is not closed, or is closed before
// the end of its word.
var ErrUnbalancedQuotes = errors.New("unbalanced quotes")

const (
	// The letter of each escape, and the byte that it stands for.
	escapeLetters = "nrtba"
	escapedBytes  = "\n\r\t\b\a"

	separators = " \t\r\n"
	// Vertical tab and form feed are skipped between words, yet do not end one.
	blanks = separators + "\v\f"
)

// Split returns the words of line, none of them nil. They do not alias line.
func Split(line []byte) ([][]byte, error) {
	var words [][]byte
	// Unquoting never lengthens text, so one buffer holds every word.
	text := make([]byte, 0, len(line))
	for len(line) > 0 {
		if isIn(blanks, line[0]) {
			line = line[1:]
			continue
		}
		start := len(text)
		var ok bool
		if text, line, ok = appendWord(text, line); !ok {
			return nil, ErrUnbalancedQuotes
		}
		words = append(words, text[start:len(text):len(text)])
	}
	return words, nil
}

// appendWord moves the word at the start of line to dst.
func appendWord(dst, line []byte) (text, rest []byte, ok bool) {
	for i, c := range line {
		switch {
		case isIn(separators, c):
			return dst, line[i:], true
		case c == '"' || c == '\'':
			return appendQuoted(dst, line[i+1:], c)
		}
		dst = append(dst, c)
	}
	return dst, nil, true
}

// appendQuoted moves the text up to the closing quote to dst.
func appendQuoted(dst, line []byte, quote byte) (text, rest []byte, ok bool) {
	for len(line) > 0 {
		c, width := line[0], 1
		if c == quote {
			return dst, line[1:], len(line) == 1 || isIn(blanks, line[1])
		}
		if c == '\\' && len(line) > 1 && (quote == '"' || line[1] == quote) {
			c, width = unescape(line)
		}
		dst, line = append(dst, c), line[width:]
	}
	return nil, nil, false
}

// unescape decodes the escape at the start of text.
func unescape(text []byte) (c byte, width int) {
	if text[1] == 'x' && len(text) >= 4 {
		var decoded [1]byte
		if _, err := hex.Decode(decoded[:], text[2:4]); err == nil {
			return decoded[0], 4
		}
	}
	if i := strings.IndexByte(escapeLetters, text[1]); i >= 0 {
		return escapedBytes[i], 2
	}
	return text[1], 2
}

// Quote returns printable ASCII that Split reads as exactly the given word. A
// word that needs no quotes gets none.
func Quote(word string) string {
	if word != "" && !strings.ContainsFunc(word, needsQuotes) {
		return word
	}
	return string(AppendQuoted(nil, []byte(word)))
}

// AppendQuoted appends a word in double quotes, whether it needs them or not.
func AppendQuoted(quoted, word []byte) []byte {
	quoted = append(quoted, '"')
	for _, c := range word {
		switch i := strings.IndexByte(escapedBytes, c); {
		case c == '"' || c == '\\':
			quoted = append(quoted, '\\', c)
		case i >= 0:
			quoted = append(quoted, '\\', escapeLetters[i])
		case c < ' ' || c > '~':
			quoted = hex.AppendEncode(append(quoted, `\x`...), []byte{c})
		default:
			quoted = append(quoted, c)
		}
	}
	return append(quoted, '"')
}

// needsQuotes includes '#', which would start a comment in a config file.
func needsQuotes(r rune) bool {
	return r <= ' ' || r > '~' || strings.ContainsRune(`"'\#`, r)
}

func isIn(set string, c byte) bool { return strings.IndexByte(set, c) >= 0 }
