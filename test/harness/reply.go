package harness

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
)

// Reply is a RESP2 or RESP3 value. Numbers stay text, and a length is read
// only in its canonical form, so equal Replies were equal bytes.
type Reply struct {
	Type  byte    // the first byte on the wire
	Null  bool    // RESP2's length of -1, or RESP3's null
	Text  string  // of a scalar
	Items []Reply // of an aggregate; a map's keys and values alternate
}

func readReply(r *bufio.Reader) (Reply, error) {
	if _, err := r.Peek(1); err != nil {
		return Reply{}, err
	}
	reply, err := readValue(r)
	if errors.Is(err, io.EOF) {
		err = io.ErrUnexpectedEOF
	}
	return reply, err
}

func readValue(r *bufio.Reader) (Reply, error) {
	line, err := r.ReadString('\n')
	if err != nil {
		return Reply{}, err
	}
	text, terminated := strings.CutSuffix(line[1:], "\r\n")
	reply := Reply{Type: line[0]}
	length, _ := strconv.Atoi(text)
	hasLength := terminated && length >= 0 && strconv.Itoa(length) == text
	switch {
	case line == "$-1\r\n" || line == "*-1\r\n" || line == "_\r\n":
		reply.Null = true
	case terminated && strings.ContainsAny(line[:1], "+-:,#("):
		reply.Text = text
	case hasLength && strings.ContainsAny(line[:1], "$="):
		reply.Text, err = readBulk(r, length)
	case hasLength && strings.ContainsAny(line[:1], "*~>"):
		reply.Items, err = readItems(r, length)
	case hasLength && reply.Type == '%':
		reply.Items, err = readItems(r, 2*length)
	default:
		err = fmt.Errorf("malformed reply %.100q", line)
	}
	return reply, err
}

func readBulk(r *bufio.Reader, length int) (string, error) {
	bulk := make([]byte, length+2)
	if _, err := io.ReadFull(r, bulk); err != nil {
		return "", err
	}
	if string(bulk[length:]) != "\r\n" {
		return "", fmt.Errorf("the bulk string %.100q does not end after %d bytes", bulk, length)
	}
	return string(bulk[:length]), nil
}

func readItems(r *bufio.Reader, count int) ([]Reply, error) {
	var items []Reply
	for range count {
		item, err := readValue(r)
		if err != nil {
			return nil, err
		}
		items = append(items, item)
	}
	return items, nil
}

// IsError reports whether the reply is an error.
func (r Reply) IsError() bool { return r.Type == '-' }

// Int returns the number in the reply, or 0 if it holds none.
func (r Reply) Int() int64 {
	n, _ := strconv.ParseInt(r.Text, 10, 64)
	return n
}

// Texts returns the scalars in the reply, depth first.
func (r Reply) Texts() []string {
	if !r.Null && !r.isAggregate() {
		return []string{r.Text}
	}
	var texts []string
	for _, item := range r.Items {
		texts = append(texts, item.Texts()...)
	}
	return texts
}

func (r Reply) isAggregate() bool {
	return r.Type == '*' || r.Type == '~' || r.Type == '>' || r.Type == '%'
}

// Sorted returns the reply with its items in order, moving them in groups of
// the given size: 2 keeps a field with its value.
func (r Reply) Sorted(groupSize int) Reply {
	type group struct {
		notation string
		items    []Reply
	}
	var groups []group
	for items := range slices.Chunk(r.Items, groupSize) {
		groups = append(groups, group{join(items), items})
	}
	slices.SortFunc(groups, func(a, b group) int { return strings.Compare(a.notation, b.notation) })
	r.Items = nil
	for _, g := range groups {
		r.Items = append(r.Items, g.items...)
	}
	return r
}

// String writes the reply on one line, in a notation that determines its
// bytes. docs/testing.md has the table.
func (r Reply) String() string {
	// A status or an error needs no quotes where nothing can follow it.
	if (r.Type == '+' || r.Type == '-') && strings.TrimSpace(r.Text) == r.Text &&
		!strings.HasPrefix(r.Text, `"`) && !strings.ContainsFunc(r.Text, func(c rune) bool { return c < ' ' || c > '~' }) {
		return string(r.Type) + r.Text
	}
	return r.nested()
}

func (r Reply) nested() string {
	if r.Null {
		return map[byte]string{'$': "nil", '*': "nil-array", '_': "null"}[r.Type]
	}
	switch r.Type {
	case '$':
		return strconv.QuoteToASCII(r.Text)
	case '=':
		return "=" + strconv.QuoteToASCII(r.Text)
	case '*':
		return "[" + join(r.Items) + "]"
	case '~', '>':
		return string(r.Type) + "[" + join(r.Items) + "]"
	case '%':
		return "{" + join(r.Items) + "}"
	}
	if strings.ContainsAny(r.Text, "]}") {
		return string(r.Type) + strconv.QuoteToASCII(r.Text)
	}
	return string(r.Type) + Quote([]string{r.Text})
}

func join(items []Reply) string {
	words := make([]string, len(items))
	for i, item := range items {
		words[i] = item.nested()
	}
	return strings.Join(words, " ")
}
