package pattern

import "strings"

// workBatch is how much work a search gathers before it reports it.
const workBatch = 1024

// Span is a part of the subject. That of a Position capture has only a Start.
type Span struct{ Start, End int }

// noText is the End of a Position capture, which no back reference matches.
const noText = -1

// choice is a repetition that could end elsewhere than at: earlier, as far
// back as least, or if it is lazy then later.
type choice struct{ step, at, least int }

// Matcher searches, and holds the result until its next search.
type Matcher struct {
	// Work is told of the steps taken and the bytes examined, in batches. It
	// may panic to abandon a search.
	Work func(units int)

	Whole    Span
	Captures [MaxCaptures]Span

	unreported int
}

// Find looks for the first match that starts at or after from, which must not
// lie beyond the end of subject.
func (m *Matcher) Find(p *Pattern, subject string, from int) (bool, error) {
	var few [8]choice
	choices := few[:0]
	if len(p.steps) > len(few) {
		choices = make([]choice, 0, len(p.steps))
		m.spend(len(p.steps))
	}
	for start := from; start <= len(subject); start++ {
		if p.first != nil && !p.anchored {
			skipped := start
			for start < len(subject) && !p.first.has(subject[start]) {
				start++
			}
			m.spend(start - skipped)
		}
		end, err := m.matchAt(p, subject, start, choices)
		if end >= 0 || err != nil || p.anchored {
			m.Whole = Span{start, end}
			return end >= 0, err
		}
	}
	return false, nil
}

func (m *Matcher) spend(units int) {
	if m.unreported += units; m.unreported >= workBatch {
		m.report()
	}
}

func (m *Matcher) report() {
	units := m.unreported
	m.unreported = 0
	m.Work(units)
}

// matchAt returns where a match that starts at at ends, or -1. Captures need no
// undoing, since a step that is passed again sets its capture again.
func (m *Matcher) matchAt(p *Pattern, subject string, at int, choices []choice) (int, error) {
	for i := 0; i < len(p.steps); i++ {
		s, before, ok := &p.steps[i], at, true
		switch s.operation {
		case literal:
			ok = strings.HasPrefix(subject[at:], s.text)
			at += len(s.text)
		case one:
			ok = at < len(subject) && s.set.has(subject[at])
			at++
		case optional:
			if at < len(subject) && s.set.has(subject[at]) {
				at++
				choices = append(choices, choice{i, at, before})
			}
		case greedy:
			if at = s.set.span(subject, at); at > before {
				choices = append(choices, choice{i, at, before})
			}
		case nonEmpty:
			at = s.set.span(subject, at)
			if ok = at > before; at > before+1 {
				choices = append(choices, choice{i, at, before + 1})
			}
		case lazy:
			choices = append(choices, choice{step: i, at: at})
		case balanced:
			at, ok = skipBalanced(subject, at, s.text[0], s.text[1])
		case frontier:
			ok = !s.set.has(byteAt(subject, at-1)) && s.set.has(byteAt(subject, at))
		case repeated:
			span := m.Captures[s.capture]
			if ok = span.End != noText; ok {
				ok = strings.HasPrefix(subject[at:], subject[span.Start:span.End])
				at += span.End - span.Start
			}
		case opening, position:
			m.Captures[s.capture] = Span{at, noText}
		case closing:
			m.Captures[s.capture].End = at
		case subjectEnd:
			ok = at == len(subject)
		case malformed:
			return -1, p.flaw
		}
		m.spend(1 + at - before)
		if !ok {
			if choices = m.backtrack(p, subject, choices); len(choices) == 0 {
				return -1, nil
			}
			i, at = choices[len(choices)-1].step, choices[len(choices)-1].at
		}
	}
	return at, nil
}

// backtrack moves the latest choice that can move, and drops those after it.
func (m *Matcher) backtrack(p *Pattern, subject string, choices []choice) []choice {
	for ; len(choices) > 0; choices = choices[:len(choices)-1] {
		c := &choices[len(choices)-1]
		before := c.at
		moved := c.move(&p.steps[c.step], subject)
		m.spend(max(c.at-before, before-c.at))
		if moved {
			break
		}
	}
	return choices
}

// move goes to the next end after which the match could go on.
func (c *choice) move(s *step, subject string) bool {
	for {
		switch {
		case s.operation != lazy && c.at > c.least:
			c.at--
		case s.operation == lazy && c.at < len(subject) && s.set.has(subject[c.at]):
			c.at++
		default:
			return false
		}
		if s.follower == nil || s.follower.has(byteAt(subject, c.at)) {
			return true
		}
	}
}

// skipBalanced returns how far it read, even if it found no match.
func skipBalanced(subject string, at int, opener, closer byte) (int, bool) {
	if byteAt(subject, at) != opener {
		return at, false
	}
	depth := 1
	for at++; at < len(subject) && depth > 0; at++ {
		switch subject[at] {
		case closer:
			depth--
		case opener:
			depth++
		}
	}
	return at, depth == 0
}

// byteAt sees a zero on either side of the subject.
func byteAt(subject string, at int) byte {
	if at < 0 || at >= len(subject) {
		return 0
	}
	return subject[at]
}
