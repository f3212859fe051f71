package config

import (
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"redoubt/internal/event"
	"redoubt/internal/numeric"
)

// A shape says how many words a value has, and what a second value does to it.
type shape uint8

const (
	oneWord     shape = iota
	wordList          // any number of words; a later value replaces them
	growingList       // the lines of a file add up, and an empty one starts over
	patchedList       // a later value replaces only the parts that it names
)

// A syntax is the type of a value. Its errors are Redis's, since CONFIG SET
// sends them to clients.
type syntax[T any] struct {
	shape shape
	parse func(text string) (value T, normal string, err error)
}

// convert returns a syntax that reads what s reads, into another type.
func convert[From, To any](s syntax[From], to func(From) To) syntax[To] {
	return syntax[To]{s.shape, func(text string) (To, string, error) {
		value, normal, err := s.parse(text)
		return to(value), normal, err
	}}
}

// checked returns the syntax of a word that is its own normal text.
func checked(check func(text string) error) syntax[string] {
	return syntax[string]{parse: func(text string) (string, string, error) { return text, text, check(text) }}
}

var anyText = checked(func(string) error { return nil })

var yesNo = syntax[bool]{parse: func(text string) (bool, string, error) {
	text = strings.ToLower(text)
	if text != "yes" && text != "no" {
		return false, "", errors.New("argument must be 'yes' or 'no'")
	}
	return text == "yes", text, nil
}}

func oneOf(choices ...string) syntax[string] {
	return syntax[string]{parse: func(text string) (string, string, error) {
		text = strings.ToLower(text)
		if !slices.Contains(choices, text) {
			return "", "", errors.New("argument(s) must be one of the following: " + strings.Join(choices, ", "))
		}
		return text, text, nil
	}}
}

var fsyncPolicy = convert(oneOf("everysec", "always", "no"), func(name string) Fsync { return Fsync(name) })

var permission = convert(oneOf("no", "yes", "local"), func(name string) Permission { return Permission(name) })

var channelDefault = convert(oneOf("allchannels", "resetchannels"), func(name string) bool { return name == "allchannels" })

var logLevel = convert(oneOf("debug", "verbose", "notice", "warning", "nothing"), func(name string) slog.Level {
	return map[string]slog.Level{
		"debug":   slog.LevelDebug - 4,
		"verbose": slog.LevelDebug,
		"notice":  slog.LevelInfo,
		"warning": slog.LevelWarn,
		"nothing": math.MaxInt32,
	}[name]
})

// baseName is the syntax of the name of a file or a directory inside dir.
func baseName(directive, noun string) syntax[string] {
	return checked(func(text string) error {
		switch {
		case text == "":
			return fmt.Errorf("%s can't be empty", directive)
		case text == "." || text == ".." || strings.ContainsAny(text, `/\`):
			return fmt.Errorf("%s can't be a path, just a %s", directive, noun)
		}
		return nil
	})
}

// number is the syntax of whatever read accepts between two bounds.
func number(read func(string) (int, bool), complaint string, low, high int) syntax[int] {
	return syntax[int]{parse: func(text string) (int, string, error) {
		n, ok := read(text)
		switch {
		case !ok:
			return 0, "", errors.New(complaint)
		case n < low || n > high:
			return 0, "", fmt.Errorf("argument must be between %d and %d inclusive", low, high)
		}
		return n, strconv.Itoa(n), nil
	}}
}

func integer(low, high int) syntax[int] {
	return number(readInteger, "argument couldn't be parsed into an integer", low, high)
}

func bytesFrom(low int) syntax[int] {
	return number(readBytes, "argument must be a memory value", low, math.MaxInt)
}

// The ranges that many directives share.
var (
	count        = integer(0, math.MaxInt32)
	positive     = integer(1, math.MaxInt32)
	longCount    = integer(0, math.MaxInt)
	portNumber   = integer(0, math.MaxUint16)
	byteCount    = bytesFrom(0)
	fileSize     = convert(byteCount, func(n int) int64 { return int64(n) })
	milliseconds = durationIn(time.Millisecond, 0)
	microseconds = durationIn(time.Microsecond, -1)
	seconds      = convert(count, func(n int) time.Duration { return time.Duration(n) * time.Second })
)

func readInteger(text string) (int, bool) {
	n, ok := numeric.ParseInt([]byte(text))
	return int(n), ok
}

var unitBytes = map[string]int{"": 1, "b": 1, "k": 1e3, "kb": 1 << 10, "m": 1e6, "mb": 1 << 20, "g": 1e9, "gb": 1 << 30}

// readBytes refuses what Redis would read as 0 (no digits) or let overflow.
func readBytes(text string) (int, bool) {
	unit := strings.TrimLeft(text, "0123456789")
	n, err := strconv.Atoi(strings.TrimSuffix(text, unit))
	scale, known := unitBytes[strings.ToLower(unit)]
	return n * scale, err == nil && known && n <= math.MaxInt/scale
}

var bytesOrPercent = syntax[Share]{parse: func(text string) (Share, string, error) {
	if strings.EqualFold(text, "auto") {
		return Share{Auto: true}, "auto", nil
	}
	if digits, ok := strings.CutSuffix(text, "%"); ok {
		if digits == "0" {
			return Share{}, "0", nil
		}
		n, _, err := count.parse(digits)
		if n > 100 {
			err = errors.New("percentage argument must be less or equal to 100")
		}
		return Share{Percent: int64(n)}, text, err
	}
	n, normal, err := number(readBytes, "argument must be a memory or percent value", 0, math.MaxInt).parse(text)
	return Share{Bytes: int64(n)}, normal, err
}}

var evictionPolicy = oneOf("volatile-lru", "volatile-lfu", "volatile-random", "volatile-ttl",
	"allkeys-lru", "allkeys-lfu", "allkeys-random", "noeviction")

var eventClasses = syntax[event.Classes]{parse: func(text string) (event.Classes, string, error) {
	classes, err := event.Parse(text)
	return classes, classes.String(), err
}}

func durationIn(unit time.Duration, least int) syntax[time.Duration] {
	return convert(integer(least, math.MaxInt), func(n int) time.Duration { return min(time.Duration(n), math.MaxInt64/unit) * unit })
}

var permissions = syntax[fs.FileMode]{parse: func(text string) (fs.FileMode, string, error) {
	mode, err := strconv.ParseUint(text, 8, 32)
	switch {
	case err != nil:
		return 0, "", errors.New("argument couldn't be parsed as an octal number")
	case mode > uint64(fs.ModePerm):
		return 0, "", errors.New("argument must be between 0 and 777 inclusive")
	}
	return fs.FileMode(mode), strconv.FormatUint(mode, 8), nil
}}
