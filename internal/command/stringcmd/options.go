package stringcmd

import "redoubt/internal/command"

// option is a set of the keywords of SET and GETEX.
type option uint16

const (
	ifAbsent option = 1 << iota
	ifPresent
	returnOld
	keepExpiry
	persist
	expire
	ifEqual
	ifUnequal
	ifDigestEqual
	ifDigestUnequal

	comparisons = ifEqual | ifUnequal | ifDigestEqual | ifDigestUnequal
	conditions  = ifAbsent | ifPresent | comparisons
)

type options struct {
	given   option
	unit    command.TimeUnit
	amount  []byte
	operand []byte // of the comparison
}

var keywords = [...]struct {
	name     string
	option   option
	excludes option
	unit     command.TimeUnit
}{
	{name: "ex", option: expire, excludes: keepExpiry | persist, unit: command.EX},
	{name: "px", option: expire, excludes: keepExpiry | persist, unit: command.PX},
	{name: "nx", option: ifAbsent, excludes: ifPresent},
	{name: "xx", option: ifPresent, excludes: ifAbsent},
	{name: "get", option: returnOld},
	{name: "exat", option: expire, excludes: keepExpiry | persist, unit: command.EXAT},
	{name: "pxat", option: expire, excludes: keepExpiry | persist, unit: command.PXAT},
	{name: "keepttl", option: keepExpiry, excludes: expire},
	{name: "persist", option: persist, excludes: expire},
	{name: "ifeq", option: ifEqual, excludes: conditions &^ ifEqual},
	{name: "ifne", option: ifUnequal, excludes: conditions &^ ifUnequal},
	{name: "ifdeq", option: ifDigestEqual, excludes: conditions &^ ifDigestEqual},
	{name: "ifdne", option: ifDigestUnequal, excludes: conditions &^ ifDigestUnequal},
}

// parse reads a time of expiry and the allowed keywords. One may be repeated,
// but not contradicted.
func (o *options) parse(args [][]byte, allowed option) error {
	for ; len(args) > 0; args = args[1:] {
		i := 0
		for i < len(keywords) && !command.Is(args[0], keywords[i].name) {
			i++
		}
		if i == len(keywords) || keywords[i].option&(allowed|expire) == 0 || keywords[i].excludes&o.given != 0 {
			return command.ErrSyntax
		}
		if keywords[i].option == expire {
			if len(args) < 2 || o.given&expire != 0 && o.unit != keywords[i].unit {
				return command.ErrSyntax
			}
			o.unit, o.amount, args = keywords[i].unit, args[1], args[1:]
		}
		if keywords[i].option&comparisons != 0 {
			if len(args) < 2 {
				return command.ErrSyntax
			}
			o.operand, args = args[1], args[1:]
		}
		o.given |= keywords[i].option
	}
	return nil
}

// deadline returns the time of expiry that was given, or zero.
func (o *options) deadline(c *command.Context) (atMs int64, err error) {
	if o.given&expire == 0 {
		return 0, nil
	}
	amount, err := command.Int(o.amount)
	if err != nil {
		return 0, err
	}
	if amount <= 0 {
		return 0, c.ErrInvalidExpiry()
	}
	return c.Deadline(amount, o.unit)
}
