package streamcmd

import (
	"bytes"
	"math"
	"strconv"

	cmd "redoubt/internal/command"
	"redoubt/internal/types/stream"
)

const errInvalidID cmd.Error = "ERR Invalid stream ID specified as stream command argument"

// parseID reads "ms-seq", or "ms" for sequence number zero.
func parseID(arg []byte) (stream.ID, error) { return parseIDOr(arg, 0) }

func parseIDOr(arg []byte, missingSeq uint64) (stream.ID, error) {
	const maxBytes = 127
	ms, seq, hasSeq := bytes.Cut(cmd.Quotable(arg), []byte("-"))
	id, ok := stream.ID{Seq: missingSeq}, len(arg) <= maxBytes
	if ok {
		id.Ms, ok = parseIDPart(ms)
	}
	if ok && hasSeq {
		id.Seq, ok = parseIDPart(seq)
	}
	if !ok {
		return id, errInvalidID
	}
	return id, nil
}

// parseIDPart is as lenient as C's strtoull, which Redis uses.
func parseIDPart(text []byte) (uint64, bool) {
	text = bytes.TrimPrefix(bytes.TrimLeft(text, " \t\n\v\f\r"), []byte("+"))
	if len(text) == 0 || text[0] > '9' {
		return 0, false // XCLAIM tries its keywords as IDs, and strconv's error would allocate
	}
	n, err := strconv.ParseUint(string(text), 10, 64)
	return n, err == nil
}

// parseIDs appends the IDs that args start with, and fails at the first that is none.
func parseIDs(ids []stream.ID, args [][]byte) ([]stream.ID, error) {
	for _, arg := range args {
		id, err := parseID(arg)
		if err != nil {
			return ids, err
		}
		ids = append(ids, id)
	}
	return ids, nil
}

// usualIDs is how many IDs a command can take without allocating.
const usualIDs = 16

// parseIDOrEnd also reads "-" and "+", the least ID and the greatest.
func parseIDOrEnd(arg []byte, missingSeq uint64) (stream.ID, error) {
	switch string(arg) {
	case "-":
		return stream.ID{}, nil
	case "+":
		return stream.MaxID, nil
	}
	return parseIDOr(arg, missingSeq)
}

// parseBound returns the outermost ID that a bound includes; "(" excludes the one that it names.
func parseBound(arg []byte, missingSeq uint64, inwards func(stream.ID) (stream.ID, bool), atEdge error) (stream.ID, error) {
	text, excluded := bytes.CutPrefix(arg, []byte("("))
	if !excluded {
		return parseIDOrEnd(arg, missingSeq)
	}
	id, err := parseIDOr(text, missingSeq)
	if err != nil {
		return id, err
	}
	if id, ok := inwards(id); ok {
		return id, nil
	}
	return id, atEdge
}

func parseStart(arg []byte) (stream.ID, error) {
	return parseBound(arg, 0, stream.ID.Next, cmd.Error("ERR invalid start ID for the interval"))
}

func parseInterval(startArg, endArg []byte) (start, end stream.ID, err error) {
	if start, err = parseStart(startArg); err == nil {
		end, err = parseBound(endArg, math.MaxUint64, stream.ID.Previous, cmd.Error("ERR invalid end ID for the interval"))
	}
	return start, end, err
}
