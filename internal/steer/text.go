package steer

import (
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"
)

func rounded(d time.Duration) time.Duration {
	return d.Round(either(d < 10*time.Second, time.Millisecond, time.Second))
}

func either[T any](condition bool, yes, no T) T {
	if condition {
		return yes
	}
	return no
}

// Printable keeps a server's text from moving the cursor or starting a line of its own.
func Printable(text string) string {
	return strings.Map(func(r rune) rune { return either(unicode.IsPrint(r), r, unicode.ReplacementChar) }, text)
}

func counted(count int, noun string) string {
	return fmt.Sprintf("%d %s%s", count, noun, either(count == 1, "", "s"))
}

// indented lists up to so many lines, and says how many more there are, and with which flag to see them.
func indented(lines []string, most int, flag string) string {
	if len(lines) > most {
		lines = append(slices.Clone(lines[:most]), fmt.Sprintf("and %d more (%s lists them)", len(lines)-most, flag))
	}
	var text strings.Builder
	for _, line := range lines {
		text.WriteString("  " + Printable(line) + "\n")
	}
	return text.String()
}
