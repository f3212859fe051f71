package aof

import (
	"bytes"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"

	"redoubt/internal/words"
)

const byteOrderMark = "\xef\xbb\xbf"

// manifest is the files of a multi-part log that still count.
type manifest struct {
	base       string // empty if there is none
	increments []string
}

// entry is a line of a manifest.
type entry struct {
	name, kind string
	sequence   int64
}

const (
	kindBase      = "b"
	kindIncrement = "i"
	kindHistory   = "h" // replaced by a rewrite, and perhaps not yet deleted
)

func (m *manifest) names() []string {
	if m.base == "" {
		return m.increments
	}
	return slices.Concat([]string{m.base}, m.increments)
}

func parseManifest(text []byte) (m manifest, err error) {
	var lastSequence int64
	listed, lineNumber := map[string]bool{}, 0
	for line := range bytes.Lines(bytes.TrimPrefix(text, []byte(byteOrderMark))) {
		if lineNumber, line = lineNumber+1, bytes.TrimSpace(line); len(line) == 0 || line[0] == '#' {
			continue
		}
		e, err := parseEntry(line)
		switch {
		case err != nil:
		case e.kind == kindHistory:
			continue
		case listed[e.name]:
			err = fmt.Errorf("%q is listed twice", e.name)
		case e.kind == kindBase && m.base != "":
			err = errors.New("there is a second base file")
		case e.kind == kindBase:
			m.base = e.name
		case e.sequence <= lastSequence:
			err = errors.New("the increments are out of order")
		default:
			m.increments, lastSequence = append(m.increments, e.name), e.sequence
		}
		if listed[e.name] = true; err != nil {
			return manifest{}, fmt.Errorf("line %d: %w", lineNumber, err)
		}
	}
	if len(listed) == 0 {
		return manifest{}, errors.New("it names no base file and no increment")
	}
	return m, nil
}

// parseEntry passes over fields that it does not know, which is how Redis adds new ones.
func parseEntry(line []byte) (e entry, err error) {
	fields, err := words.Split(line)
	if err != nil || len(fields)%2 != 0 {
		return e, errors.New("it is not pairs of a field and its value")
	}
	for pair := range slices.Chunk(fields, 2) {
		switch value := string(pair[1]); string(bytes.ToLower(pair[0])) {
		case "file":
			e.name = value
		case "type":
			e.kind = value
		case "seq":
			e.sequence, err = strconv.ParseInt(value, 10, 64)
		}
	}
	switch {
	case !filepath.IsLocal(e.name) || e.name != filepath.Base(e.name) || e.name == ".":
		return e, fmt.Errorf("the file %q is not a plain name", e.name)
	case err != nil || e.sequence <= 0:
		return e, errors.New("its seq is not a positive number")
	case e.kind != kindBase && e.kind != kindIncrement && e.kind != kindHistory:
		return e, fmt.Errorf("the type %q is unknown", e.kind)
	}
	return e, nil
}
