package migrate

import (
	"math"
	"time"

	cmd "redoubt/internal/command"
)

// The places of the arguments.
const (
	hostAt = iota + 1
	portAt
	keyAt
	dbAt
	timeoutAt
	optionsAt
)

const errKeyAndKeys cmd.Error = "ERR When using MIGRATE KEYS option, the key argument must be set to the empty string"

type request struct {
	host, port       string
	keys             [][]byte
	db               int64
	timeout          time.Duration // of each wait
	copies, replaces bool
	credentials      [][]byte // the arguments of AUTH, if it is wanted
}

// optionWidth counts an option with its values, or is zero for KEYS and what is unknown.
func optionWidth(word []byte) int {
	switch {
	case cmd.Is(word, "copy"), cmd.Is(word, "replace"):
		return 1
	case cmd.Is(word, "auth"):
		return 2
	case cmd.Is(word, "auth2"):
		return 3
	}
	return 0
}

// findListedKeys steps over the options, since a password may be "keys".
func findListedKeys(args [][]byte) (first, last int, valid bool) {
	for at := optionsAt; at < len(args); at += max(optionWidth(args[at]), 1) {
		if cmd.Is(args[at], "keys") {
			return at + 1, len(args) - 1, len(args[keyAt]) == 0
		}
	}
	return 1, 0, true
}

func listsKeys(args [][]byte) bool {
	first, last, valid := findListedKeys(args)
	return valid && first <= last
}

func parseRequest(args [][]byte) (*request, error) {
	r := &request{host: string(args[hostAt]), port: string(args[portAt]), keys: args[keyAt : keyAt+1]}
	if err := r.parseOptions(args[optionsAt:]); err != nil {
		return nil, err
	}
	timeoutMs, err := cmd.Int(args[timeoutAt])
	if err == nil {
		r.db, err = cmd.Int(args[dbAt])
	}
	if r.timeout = time.Duration(min(timeoutMs, math.MaxInt32)) * time.Millisecond; timeoutMs <= 0 {
		r.timeout = time.Second
	}
	return r, err
}

func (r *request) parseOptions(args [][]byte) error {
	for len(args) > 0 {
		width := optionWidth(args[0])
		switch isList := cmd.Is(args[0], "keys"); {
		case isList && len(r.keys[0]) > 0:
			return errKeyAndKeys
		case isList:
			r.keys = args[1:]
			return nil
		case width == 0 || width > len(args):
			return cmd.ErrSyntax
		case cmd.Is(args[0], "copy"):
			r.copies = true
		case cmd.Is(args[0], "replace"):
			r.replaces = true
		default:
			r.credentials = args[1:width]
		}
		args = args[width:]
	}
	return nil
}
