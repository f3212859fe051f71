package transcript

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"redoubt/test/harness"
)

// mark says what may vary in a step's reply.
type mark struct {
	name, argument string
	pattern        *regexp.Regexp
	low, high      int64
}

func parseMark(name, argument string) (m mark, err error) {
	m = mark{name: name, argument: argument}
	switch name {
	case "", "unordered", "pairs", "scan", "await", "as", "blocks", "silent":
	case "any", "only":
		m.pattern, err = regexp.Compile(argument)
	case "between":
		_, err = fmt.Sscan(argument, &m.low, &m.high)
	default:
		err = fmt.Errorf("there is no mark @%s", name)
	}
	return m, err
}

// render writes the part of a reply that has to be the same on every run.
func (m mark) render(reply harness.Reply) string {
	if reply.IsError() {
		return reply.String()
	}
	switch m.name {
	case "unordered":
		reply = reply.Sorted(1)
	case "pairs":
		reply = reply.Sorted(2)
	case "between":
		if n := reply.Int(); reply.Type == ':' && m.low <= n && n <= m.high {
			return fmt.Sprintf(":%d..%d", m.low, m.high)
		}
	case "as":
		return fmt.Sprintf("%c$%s", reply.Type, m.argument)
	case "any":
		return m.pattern.ReplaceAllLiteralString(reply.String(), "?")
	case "only":
		matches := m.pattern.FindAllString(reply.String(), -1)
		return strings.Join(slices.Concat([]string{string(reply.Type)}, matches, []string{"..."}), " ")
	}
	return reply.String()
}
