// Package transcript reads, writes and plays text files of commands and the
// replies that Redis gave to them. docs/testing.md describes the format.
//
// Recording and replaying are the same act: a reply is put into the harness's
// notation, after its step's mark has taken out what may vary. Recording keeps
// that text, and replaying compares it. Expected replies are never parsed, so
// there is no second, more forgiving reading of them.
package transcript

import (
	"fmt"
	"os"
	"regexp"
	"strconv"
	"strings"
)

const (
	sectionPrefix = "== "
	replyPrefix   = "    "
	resp3Prefix   = replyPrefix + "resp3 "
)

// File is a transcript.
type File struct {
	Path  string
	Steps []*Step

	trailer string
}

// Step is a command and its replies.
type Step struct {
	Line       int
	Text       string
	Section    string // the title of the section that this step opens, if any
	Connection string
	Args       []string
	Replies    map[int]string // by protocol version

	mark     mark
	preamble string // the comments and blank lines above
}

// Load reads a transcript. Its steps need not have replies yet.
func Load(path string) (*File, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	f := &File{Path: path}
	next := &Step{}
	for i, line := range strings.Split(strings.TrimSuffix(string(text), "\n"), "\n") {
		switch {
		case line == "" || line[0] == '#':
			next.preamble += line + "\n"
		case strings.HasPrefix(line, sectionPrefix):
			next.preamble += line + "\n"
			next.Section = line[len(sectionPrefix):]
		case line[0] != ' ':
			next.Line, next.Text, next.Replies = i+1, line, map[int]string{}
			if err := next.parse(); err != nil {
				return nil, fmt.Errorf("%s:%d: %w", path, i+1, err)
			}
			f.Steps, next = append(f.Steps, next), &Step{}
		case len(f.Steps) == 0:
			return nil, fmt.Errorf("%s:%d: a reply comes before any command", path, i+1)
		default:
			replies := f.Steps[len(f.Steps)-1].Replies
			reply, onlyRESP3 := strings.CutPrefix(line, resp3Prefix)
			if !onlyRESP3 {
				reply = strings.TrimPrefix(line, replyPrefix)
				replies[2] = reply
			}
			replies[3] = reply
		}
	}
	f.trailer = next.preamble
	return f, nil
}

// Save writes the transcript back, with its steps' present replies.
func (f *File) Save() error {
	var text strings.Builder
	for _, step := range f.Steps {
		text.WriteString(step.preamble + step.Text + "\n" + replyPrefix + step.Replies[2] + "\n")
		if step.Replies[3] != step.Replies[2] {
			text.WriteString(resp3Prefix + step.Replies[3] + "\n")
		}
	}
	return os.WriteFile(f.Path, []byte(text.String()+f.trailer), 0o644)
}

var (
	stepPattern = regexp.MustCompile(`^(?:(\w+)> )?(.*?)(?: +@(\w+)(?: (.*))?)?$`)
	wordPattern = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|\S+`)
)

func (s *Step) parse() (err error) {
	parts := stepPattern.FindStringSubmatch(s.Text)
	s.Connection = parts[1]
	for _, word := range wordPattern.FindAllString(parts[2], -1) {
		if word[0] == '"' {
			if word, err = strconv.Unquote(word); err != nil {
				return fmt.Errorf("a quoted argument: %w", err)
			}
		}
		s.Args = append(s.Args, word)
	}
	s.mark, err = parseMark(parts[3], parts[4])
	return err
}
