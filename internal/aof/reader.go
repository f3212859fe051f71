package aof

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"time"

	"redoubt/internal/numeric"
)

const (
	bufferBytes = 64 << 10
	crlf        = "\r\n"
)

// ErrUnfinished is a file that ends inside a command or a transaction, as a crash leaves it.
var ErrUnfinished = errors.New("the file ends inside a command or a transaction")

// Command is a whole command in RESP.
type Command struct {
	Bytes  []byte
	Offset int64
}

// Reader reads the commands of one part.
type Reader struct {
	file   *io.SectionReader
	in     *bufio.Reader
	offset int64 // of the next byte of in
	whole  int64
	stamp  time.Time // of the latest #TS annotation

	commands []Command
	bytes    []byte // of all of them
	ends     []int  // of each, in bytes
}

// NewReader reads from an offset, which is where the preamble ends if there is one.
func NewReader(file *io.SectionReader, offset int64) *Reader {
	rest := io.NewSectionReader(file, offset, file.Size()-offset)
	return &Reader{file: file, in: bufio.NewReaderSize(rest, bufferBytes), offset: offset, whole: offset}
}

// LastStamp returns the time in a part's last #TS annotation, before any damage. It finds none behind a preamble.
func LastStamp(part *io.SectionReader) time.Time {
	for r := NewReader(part, 0); ; {
		if _, err := r.Next(); err != nil {
			return r.stamp
		}
	}
}

// WholeBytes is the length of the file up to the end of what Next has returned without an error.
func (r *Reader) WholeBytes() int64 { return r.whole }

// Next returns a command, or a transaction with its MULTI and EXEC, valid until
// the next call. With ErrUnfinished it returns the whole commands of the
// transaction that was cut off. Other errors but io.EOF state the offset.
func (r *Reader) Next() ([]Command, error) {
	r.commands, r.bytes, r.ends = r.commands[:0], r.bytes[:0], r.ends[:0]
	for {
		start := r.offset
		name, err := r.readItem()
		inTransaction := len(r.commands) > 0
		switch {
		case errors.Is(err, io.EOF) && r.whole == r.file.Size():
			return nil, io.EOF
		case errors.Is(err, io.EOF):
			return r.finish(), ErrUnfinished
		case err != nil:
			return nil, fmt.Errorf("offset %d: %w", start, err)
		case name == nil && !inTransaction:
			r.whole = r.offset
			continue
		case name == nil:
			continue
		}
		r.commands, r.ends = append(r.commands, Command{Offset: start}), append(r.ends, len(r.bytes))
		switch opens := bytes.EqualFold(name, []byte("multi")); {
		case opens && inTransaction:
			return nil, fmt.Errorf("offset %d: a MULTI comes inside the one at offset %d", start, r.commands[0].Offset)
		case !opens && !inTransaction, bytes.EqualFold(name, []byte("exec")):
			r.whole = r.offset
			return r.finish(), nil
		}
	}
}

// finish gives the commands their bytes, which until now could still move.
func (r *Reader) finish() []Command {
	start := 0
	for i, end := range r.ends {
		r.commands[i].Bytes, start = r.bytes[start:end], end
	}
	return r.commands
}

// readItem appends a command to r.bytes and returns its name, or reads an annotation and returns nil.
func (r *Reader) readItem() (name []byte, err error) {
	if first, _ := r.in.Peek(1); string(first) == "#" {
		return nil, r.readAnnotation()
	}
	count, err := r.readHeader('*', 1)
	for i := int64(0); i < count && err == nil; i++ {
		var argument []byte
		if argument, err = r.readArgument(); i == 0 {
			name = argument
		}
	}
	return name, err
}

func (r *Reader) readLine() ([]byte, error) {
	line, err := r.in.ReadSlice('\n')
	if r.offset += int64(len(line)); errors.Is(err, bufio.ErrBufferFull) {
		err = fmt.Errorf("a line that starts %.20q has no end", line)
	}
	return line, err
}

func (r *Reader) readAnnotation() error {
	line, err := r.readLine()
	if stamp, isStamp := bytes.CutPrefix(line, []byte("#TS:")); isStamp && err == nil {
		seconds, ok := numeric.ParseInt(bytes.TrimSpace(stamp))
		if !ok {
			return fmt.Errorf("%.40q is not a time", line)
		}
		r.stamp = time.Unix(seconds, 0)
	}
	return err
}

func (r *Reader) readHeader(kind byte, least int64) (int64, error) {
	line, err := r.readLine()
	if len(line) == 0 {
		return 0, err
	}
	if line[0] == kind {
		digits, isWhole := bytes.CutSuffix(line[1:], []byte(crlf))
		if n, ok := numeric.ParseInt(digits); isWhole && ok && n >= least {
			r.bytes = append(r.bytes, line...)
			return n, nil
		}
		if err != nil && len(bytes.Trim(digits, "0123456789\r")) == 0 {
			return 0, err
		}
	}
	return 0, fmt.Errorf("the command is damaged: %q and a number are due at offset %d, not %.20q", kind, r.offset-int64(len(line)), line)
}

func (r *Reader) readArgument() ([]byte, error) {
	length, err := r.readHeader('$', 0)
	if err != nil {
		return nil, err
	}
	if length > r.file.Size()-r.offset-int64(len(crlf)) {
		return nil, r.explainOverrun(length)
	}
	if length > bufferBytes {
		end := make([]byte, len(crlf))
		if _, err := r.file.ReadAt(end, r.offset+length); err != nil {
			return nil, err
		} else if string(end) != crlf {
			return nil, r.errWrongLength(length)
		}
	}
	start, size := len(r.bytes), int(length)+len(crlf)
	r.bytes = slices.Grow(r.bytes, size)[:start+size]
	if _, err := io.ReadFull(r.in, r.bytes[start:]); err != nil {
		return nil, err
	}
	argument, isWhole := bytes.CutSuffix(r.bytes[start:], []byte(crlf))
	if !isWhole {
		return nil, r.errWrongLength(length)
	}
	r.offset += int64(size)
	return argument, nil
}

func (r *Reader) errWrongLength(length int64) error {
	return fmt.Errorf("the command is damaged: the argument at offset %d does not have its stated %d bytes", r.offset, length)
}

var commandStart = regexp.MustCompile(`\r\n\*[1-9]\d{0,9}\r\n\$[1-9]\d?\r\n[A-Za-z.-]{1,32}\r\n`)

// explainOverrun is for an argument that reaches past the end of the file. That
// is a cut, unless commands follow: then one wrong digit would drop them all.
func (r *Reader) explainOverrun(length int64) error {
	const overlapBytes = 64 // more than commandStart can match
	for {
		window, err := r.in.Peek(bufferBytes)
		if commandStart.Match(window) {
			return r.errWrongLength(length)
		}
		if err != nil {
			return err
		}
		_, _ = r.in.Discard(bufferBytes - overlapBytes) // they are buffered
	}
}
