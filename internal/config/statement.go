package config

import (
	"bytes"
	"errors"
	"fmt"
	"iter"
	"strings"

	"redoubt/internal/words"
)

const byteOrderMark = "\uFEFF"

// A statement is a directive as a line or a flag gives it.
type statement struct {
	name   string // in lower case
	values []string
}

// lines yields each line of a file with its ending, which may be LF, CRLF or
// CR. Were CR no ending, a file that opens with a comment would be all comment.
func lines(file []byte) iter.Seq[string] {
	return func(yield func(string) bool) {
		for len(file) > 0 {
			end := len(file)
			if i := bytes.IndexAny(file, "\r\n"); i >= 0 {
				end = i + 1
				if bytes.HasPrefix(file[i:], []byte("\r\n")) {
					end++
				}
			}
			if !yield(string(file[:end])) {
				return
			}
			file = file[end:]
		}
	}
}

// content returns a line without its indent, or nothing if it is a comment.
func content(line string) (string, error) {
	if strings.Contains(line, "\x00") {
		return "", errors.New("this is not UTF-8 text; save the file as UTF-8")
	}
	// Joining files leaves a mark on later lines too.
	line = strings.TrimLeft(line, byteOrderMark+" \t\v\f\u00a0")
	if strings.HasPrefix(line, "#") {
		return "", nil
	}
	return line, nil
}

// parseLine returns nil for a blank line or a comment.
func parseLine(line string) (*statement, error) {
	line, err := content(line)
	if err != nil {
		return nil, err
	}
	split, err := words.Split([]byte(line))
	if len(split) == 0 {
		return nil, err
	}
	s := &statement{name: strings.ToLower(string(split[0]))}
	for _, word := range split[1:] {
		s.values = append(s.values, string(word))
	}
	return s, nil
}

// A commandLine is the arguments of redis-server.
type commandLine struct {
	file  string
	stdin bool
	flags []*statement
}

func parseCommandLine(args []string) (commandLine, error) {
	var c commandLine
	var flag *statement
	for i, arg := range args {
		// A value may start with dashes, but a bare --save means no rules.
		needsValue := flag != nil && len(flag.values) == 0 && flag.name != "save"
		switch {
		case needsValue:
			flag.values = append(flag.values, arg)
		case strings.HasPrefix(arg, "--"):
			var err error
			if flag, err = parseFlag(arg[2:]); err != nil {
				return c, fmt.Errorf("argument %d: %w", i+1, err)
			}
			c.flags = append(c.flags, flag)
		case arg == "-" && (flag == nil || i == len(args)-1):
			c.stdin = true
		case flag != nil:
			flag.values = append(flag.values, arg)
		case i == 0 && arg != "" && arg[0] != '-':
			c.file = arg
		default:
			return c, fmt.Errorf("argument %d is out of place: expected [redis.conf] [--directive value]", i+1)
		}
	}
	for _, flag := range c.flags {
		if flag.name == "save" && len(flag.values) == 0 {
			flag.values = []string{""}
		}
	}
	return c, nil
}

// parseFlag reads "name", "name=value", or a whole line in one argument.
func parseFlag(text string) (*statement, error) {
	if name, value, ok := strings.Cut(text, "="); ok && !strings.ContainsAny(name, " \t") {
		return &statement{strings.ToLower(name), []string{value}}, nil
	}
	s, err := parseLine(text)
	if s == nil && err == nil {
		err = errors.New("a directive must follow the dashes")
	}
	return s, err
}
