package hashcmd

import (
	"math"

	"redoubt/internal/command"
	"redoubt/internal/keyspace"
	"redoubt/internal/numeric"
	"redoubt/internal/types/hash"
)

// Redis has three parsers for "FIELDS numfields ...", each with its own errors.
const (
	errFieldsMisplaced  command.Error = "ERR Mandatory argument FIELDS is missing or not at the right position"
	errCountNotPositive command.Error = "ERR Number of fields must be a positive integer"
	errCountMismatch    command.Error = "ERR The `numfields` parameter must match the number of arguments"

	errExpireCount   command.Error = "ERR Parameter `numFields` should be greater than 0"
	errFieldsTooLate command.Error = "ERR FIELDS requires at least numfields and one field argument"
	errTwoConditions command.Error = "ERR Multiple condition flags specified"

	errInvalidCount command.Error = "ERR invalid number of fields"
	errNoTime       command.Error = "ERR missing expire time"
	errTwoGetTimes  command.Error = "ERR Only one of EX, PX, EXAT, PXAT or PERSIST arguments can be specified"
	errTwoSetTimes  command.Error = "ERR Only one of EX, PX, EXAT, PXAT or KEEPTTL arguments can be specified"
	errTwoPresences command.Error = "ERR Only one of FXX or FNX arguments can be specified"

	errNoFields     command.Error = "ERR missing FIELDS argument"
	errFieldsTwice  command.Error = "ERR FIELDS keyword specified multiple times"
	errTooFewFields command.Error = "ERR wrong number of arguments"
	errNegativeTime command.Error = "ERR invalid expire time, must be >= 0"
)

func isReplaying(c *command.Context) bool { return c.Keys.Expiry == keyspace.KeepExpired }

// withFieldList opens the hash of a command that takes only "key FIELDS numfields field...".
func withFieldList(c *command.Context, open func(*command.Context, []byte) (*hash.Hash, error)) (h *hash.Hash, fields [][]byte, err error) {
	if h, err = open(c, c.Args[1]); err != nil {
		return nil, nil, err
	}
	if !command.Is(c.Args[2], "fields") && !isReplaying(c) { // Valkey takes any word, and logs it
		return nil, nil, errFieldsMisplaced
	}
	count, err := command.IntAtLeast(c.Args[3], 1, errCountNotPositive)
	if fields = c.Args[4:]; err == nil && count != int64(len(fields)) {
		err = errCountMismatch
	}
	return h, fields, err
}

// cutFields splits what follows FIELDS into the counted fields, of width arguments each, and the rest.
func cutFields(args [][]byte, width int, errCount error) (fields, rest [][]byte, err error) {
	count, ok := numeric.ParseInt(args[0])
	if !ok || count < 1 || count > math.MaxInt32 {
		return nil, nil, errCount
	}
	end := 1 + count*int64(width)
	if end > int64(len(args)) {
		return nil, nil, errTooFewFields
	}
	return args[1:end], args[end:], nil
}

func errUnknown(option []byte) error {
	return command.Errorf("ERR unknown argument: %s", command.Quotable(option))
}

// deadline reads a field's time of expiry. Zero becomes 1, which is as long past, and is not hash.Never.
func deadline(c *command.Context, arg []byte, unit command.TimeUnit) (atMs int64, err error) {
	latestMs := int64(1<<46 - 1) // Redis's limit, in the year 4199
	if isReplaying(c) {
		latestMs = hash.LatestMs // Valkey has none
	}
	amount, err := command.Int(arg)
	if err != nil {
		return 0, err
	}
	if amount < 0 {
		return 0, errNegativeTime
	}
	if atMs, err = c.Deadline(amount, unit); atMs > latestMs {
		return 0, c.ErrInvalidExpiry()
	}
	return max(atMs, 1), err
}

// conditions is a set of NX, XX, GT and LT.
type conditions uint8

const (
	ifLasting conditions = 1 << iota
	ifExpiring
	ifLater
	ifSooner
)

// allow reports whether a field's time may change. A field that never expires is later than any.
func (when conditions) allow(oldMs, newMs int64) bool {
	switch when {
	case ifLasting:
		return oldMs == hash.Never
	case ifExpiring:
		return oldMs != hash.Never
	case ifLater:
		return oldMs != hash.Never && newMs > oldMs
	case ifSooner:
		return oldMs == hash.Never || newMs < oldMs
	}
	return true
}

// expireOptions reads what follows the time in HEXPIRE and its kin, in any order.
func expireOptions(args [][]byte) (when conditions, fields [][]byte, err error) {
	for len(args) > 0 && err == nil {
		option := args[0]
		switch args = args[1:]; {
		case command.Is(option, "nx"):
			when |= ifLasting
		case command.Is(option, "xx"):
			when |= ifExpiring
		case command.Is(option, "gt"):
			when |= ifLater
		case command.Is(option, "lt"):
			when |= ifSooner
		case !command.Is(option, "fields"):
			err = errUnknown(option)
		case fields != nil:
			err = errFieldsTwice
		case len(args) < 2:
			err = errFieldsTooLate
		default:
			fields, args, err = cutFields(args, 1, errExpireCount)
		}
	}
	switch {
	case err != nil:
	case fields == nil:
		err = errNoFields
	case when&(when-1) != 0:
		err = errTwoConditions
	}
	return when, fields, err
}

// A dialect is what sets the options of HGETEX and HSETEX apart.
type dialect struct {
	argsPerField int
	defaultMs    int64
	keyword      string // which may stand in the place of a time
	keywordMs    int64
	errTwoTimes  error
	hasPresence  bool // FNX and FXX
}

var (
	getDialect = dialect{argsPerField: 1, defaultMs: hash.Unchanged, keyword: "persist", keywordMs: hash.Never, errTwoTimes: errTwoGetTimes}
	setDialect = dialect{argsPerField: 2, defaultMs: hash.Never, keyword: "keepttl", keywordMs: hash.Unchanged, errTwoTimes: errTwoSetTimes, hasPresence: true}
)

// accessOptions are the options of HGETEX and HSETEX.
type accessOptions struct {
	fields          [][]byte // with their values, for HSETEX
	atMs            int64    // a time, hash.Never or hash.Unchanged
	ifNone, ifEvery bool     // of the fields exist
}

func (d *dialect) parse(c *command.Context) (o accessOptions, err error) {
	o.atMs = d.defaultMs
	for args := c.Args[2:]; len(args) > 0 && err == nil; {
		option := args[0]
		unit, isUnit := unitNamed(option)
		switch args = args[1:]; {
		case (isUnit || command.Is(option, d.keyword)) && o.atMs != d.defaultMs:
			err = d.errTwoTimes
		case command.Is(option, d.keyword):
			o.atMs = d.keywordMs
		case isUnit && len(args) == 0:
			err = errNoTime
		case isUnit:
			o.atMs, err = deadline(c, args[0], unit)
			args = args[1:]
		case d.hasPresence && (command.Is(option, "fnx") || command.Is(option, "fxx")):
			if o.ifNone || o.ifEvery {
				err = errTwoPresences
			}
			o.ifNone, o.ifEvery = command.Is(option, "fnx"), command.Is(option, "fxx")
		case !command.Is(option, "fields"):
			err = errUnknown(option)
		case o.fields != nil:
			err = errFieldsTwice
		case len(args) == 0:
			err = command.WrongArity(c.Spec.FullName)
		default:
			o.fields, args, err = cutFields(args, d.argsPerField, errInvalidCount)
		}
	}
	if err == nil && o.fields == nil {
		err = errNoFields
	}
	return o, err
}

func unitNamed(option []byte) (unit command.TimeUnit, ok bool) {
	switch {
	case command.Is(option, "ex"):
		return command.EX, true
	case command.Is(option, "px"):
		return command.PX, true
	case command.Is(option, "exat"):
		return command.EXAT, true
	case command.Is(option, "pxat"):
		return command.PXAT, true
	}
	return unit, false
}
