// Package pattern matches the patterns of Lua 5.1.
//
// A pattern has no alternation and repeats only single bytes, so it compiles to
// a straight list of steps, and which captures are open at each step is known
// beforehand. A match holds at most one choice per step, on a stack of its own,
// so neither the subject nor the pattern can deepen Go's stack. Interpreting the
// text recursively was rejected for that reason, and because it would parse a
// set again for every byte.
//
// Lua notices a malformed pattern only when a match gets as far as the flaw, so
// Compile never fails: the flaw becomes the last step.
package pattern

import (
	"errors"
	"slices"
	"strings"
)

// MaxCaptures is the most captures that a pattern may have.
const MaxCaptures = 32

// ErrCaptureIndex reports a reference to a capture that does not exist.
var ErrCaptureIndex = errors.New("invalid capture index")

var (
	errTrailingEscape  = errors.New("malformed pattern (ends with '%')")
	errOpenSet         = errors.New("malformed pattern (missing ']')")
	errFrontier        = errors.New("missing '[' after '%f' in pattern")
	errBalance         = errors.New("unbalanced pattern")
	errStrayClose      = errors.New("invalid pattern capture")
	errTooManyCaptures = errors.New("too many captures")
)

type operation uint8

const (
	literal  operation = iota // the bytes of text
	one                       // a byte of set
	optional                  // ?
	greedy                    // *
	nonEmpty                  // +
	lazy                      // -
	balanced                  // %b, between the two bytes of text
	frontier                  // %f
	repeated                  // %1 to %9
	opening
	closing
	position
	subjectEnd
	malformed
)

type step struct {
	operation operation
	capture   uint8
	set       *byteSet
	text      string
	follower  *byteSet // if not nil, holds the byte after this step in every match
}

// CaptureKind says what a capture yields.
type CaptureKind uint8

// A capture yields Text, or a Position if it is "()". One that is Unfinished
// lacks its ")", which is an error only for whoever asks for its value.
const (
	Unfinished CaptureKind = iota
	Text
	Position
)

// Pattern is a compiled pattern. It never changes.
type Pattern struct {
	steps    []step
	captures []CaptureKind
	anchored bool
	flaw     error
	first    *byteSet // if not nil, holds the first byte of every match
}

// Captures describes the captures, in the order of their opening brackets.
func (p *Pattern) Captures() []CaptureKind { return p.captures }

// Anchored reports whether the pattern matches only where the search begins.
func (p *Pattern) Anchored() bool { return p.anchored }

// IsPlain reports whether string.find takes text as a mere substring.
func IsPlain(text string) bool {
	for i := 0; i < len(text) && text[i] != 0; i++ {
		if magic.has(text[i]) {
			return false
		}
	}
	return true
}

// Bytes bounds the memory that compiling and matching text take.
func Bytes(text string) int {
	const patternBytes, stepBytes = 128, 40 + 32 + 24 // a step, its set and its choice
	return patternBytes + stepBytes*mostSteps(text)
}

// mostSteps counts on a magic byte ending a literal and beginning another step.
func mostSteps(text string) int {
	steps := 1
	for i := range len(text) {
		if endsLiteral(text[i]) {
			steps += 2
		}
	}
	return min(steps, len(text))
}

func endsLiteral(b byte) bool { return magic.has(b) || b == ')' }

// Compile reads text as far as its first zero byte.
func Compile(text string) *Pattern {
	text, _, _ = strings.Cut(text, "\x00")
	p := &Pattern{}
	text, p.anchored = strings.CutPrefix(text, "^")
	p.steps = make([]step, 0, mostSteps(text))
	for text != "" {
		text = text[p.addStep(text):]
	}
	p.first = firstByteOf(p.steps)
	for i := range p.steps {
		p.steps[i].follower = firstByteOf(p.steps[i+1:])
	}
	return p
}

// addStep compiles the start of text, and returns how many bytes that took.
func (p *Pattern) addStep(text string) int {
	switch {
	case text[0] == '(':
		return p.addOpening(text)
	case text[0] == ')':
		return p.addClosing(text)
	case text == "$":
		return p.add(step{operation: subjectEnd}, 1)
	case text == "%":
		return p.addFlaw(errTrailingEscape, text)
	case strings.HasPrefix(text, "%b"):
		if len(text) < 4 {
			return p.addFlaw(errBalance, text)
		}
		return p.add(step{operation: balanced, text: text[2:4]}, 4)
	case strings.HasPrefix(text, "%f"):
		return p.addFrontier(text)
	case text[0] == '%' && digits.has(text[1]):
		index := int(text[1]) - '1'
		if index < 0 || index >= len(p.captures) || p.captures[index] == Unfinished {
			return p.addFlaw(ErrCaptureIndex, text)
		}
		return p.add(step{operation: repeated, capture: uint8(index)}, 2)
	}
	if length := literalLength(text); length > 0 {
		return p.add(step{operation: literal, text: text[:length]}, length)
	}
	return p.addRepetition(text)
}

func (p *Pattern) add(s step, length int) int {
	p.steps = append(p.steps, s)
	return length
}

func (p *Pattern) addFlaw(flaw error, rest string) int {
	p.flaw = flaw
	return p.add(step{operation: malformed}, len(rest))
}

func (p *Pattern) addOpening(text string) int {
	index := uint8(len(p.captures))
	if index == MaxCaptures {
		return p.addFlaw(errTooManyCaptures, text)
	}
	if strings.HasPrefix(text, "()") {
		p.captures = append(p.captures, Position)
		return p.add(step{operation: position, capture: index}, 2)
	}
	p.captures = append(p.captures, Unfinished)
	return p.add(step{operation: opening, capture: index}, 1)
}

func (p *Pattern) addClosing(text string) int {
	for index, kind := range slices.Backward(p.captures) {
		if kind == Unfinished {
			p.captures[index] = Text
			return p.add(step{operation: closing, capture: uint8(index)}, 1)
		}
	}
	return p.addFlaw(errStrayClose, text)
}

func (p *Pattern) addFrontier(text string) int {
	if !strings.HasPrefix(text, "%f[") {
		return p.addFlaw(errFrontier, text)
	}
	set, length := parseSet(text[2:])
	if set == nil {
		return p.addFlaw(errOpenSet, text)
	}
	return p.add(step{operation: frontier, set: set}, 2+length)
}

func (p *Pattern) addRepetition(text string) int {
	set, length := parseSet(text)
	if set == nil {
		return p.addFlaw(errOpenSet, text)
	}
	if length < len(text) {
		if i := strings.IndexByte(quantifiers, text[length]); i >= 0 {
			return p.add(step{operation: optional + operation(i), set: set}, length+1)
		}
	}
	return p.add(step{operation: one, set: set}, length)
}

// quantifiers are in the order of their operations.
const quantifiers = "?*+-"

// literalLength counts the leading bytes that stand for themselves, once each.
func literalLength(text string) int {
	length := 0
	for length < len(text) && !endsLiteral(text[length]) {
		length++
	}
	if length > 0 && length < len(text) && strings.IndexByte(quantifiers, text[length]) >= 0 {
		length--
	}
	return length
}

func firstByteOf(steps []step) *byteSet {
	for _, s := range steps {
		switch s.operation {
		case opening, closing, position:
		case literal, balanced:
			return &singles[s.text[0]]
		case one, nonEmpty:
			return s.set
		default:
			return nil
		}
	}
	return nil
}
