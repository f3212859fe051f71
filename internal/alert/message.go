package alert

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"
)

const (
	maxTextBytes    = 1900 // WeChat Work takes 2,048, and Slack 3,000
	maxLineRunes    = 400
	maxSubjectRunes = 150
)

// A message is the items that go out together. Its JSON is the webhook's usual body.
type message struct {
	Group   string `json:"group,omitempty"`
	Node    string `json:"node"`
	Kind    string `json:"kind"` // of the most pressing item
	Subject string `json:"subject"`
	Text    string `json:"text"`
	Items   []item `json:"items"`
}

func compose(group, node string, items []item) *message {
	items = slices.SortedFunc(slices.Values(items), func(a, b item) int {
		return cmp.Or(slices.Index(kinds, a.Kind)-slices.Index(kinds, b.Kind), a.At.Compare(b.At), strings.Compare(a.Text, b.Text))
	})
	title := strings.TrimSpace("Redoubt " + group)
	m := &message{
		Group: group, Node: node, Kind: items[0].Kind, Items: items,
		Subject: oneLine(fmt.Sprintf("%s: %s: %s", title, items[0].Kind, headingOf(items[0].Text)), maxSubjectRunes),
		Text:    oneLine(fmt.Sprintf("%s, as seen from %s", title, node), maxSubjectRunes),
	}
	for shown, i := range items {
		line := fmt.Sprintf("\n%s UTC %s: %s", i.At.UTC().Format(time.DateTime), i.Kind, oneLine(i.Text, maxLineRunes))
		if len(m.Text)+len(line) > maxTextBytes {
			m.Text += fmt.Sprintf("\nand %d more; see redoubt status", len(items)-shown)
			break
		}
		m.Text += line
	}
	return m
}

// oneLine keeps a name, or a server's error, from passing for a line or a header of its own.
func oneLine(text string, maxRunes int) string {
	return strings.Map(func(r rune) rune {
		if !unicode.IsPrint(r) {
			return ' '
		}
		return r
	}, fmt.Sprintf("%.*s", maxRunes, text))
}
