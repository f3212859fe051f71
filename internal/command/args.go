package command

import (
	"math"
	"strconv"

	"redoubt/internal/keyspace"
	"redoubt/internal/numeric"
)

// Is reports whether arg is the keyword, which is given in lower case.
func Is(arg []byte, keyword string) bool {
	if len(arg) != len(keyword) {
		return false
	}
	for i, b := range arg {
		if toLower(b) != keyword[i] {
			return false
		}
	}
	return true
}

// Lower returns an argument with its ASCII letters in lower case.
func Lower(arg []byte) string {
	lower := make([]byte, len(arg))
	for i, b := range arg {
		lower[i] = toLower(b)
	}
	return string(lower)
}

func toLower(b byte) byte {
	if 'A' <= b && b <= 'Z' {
		return b + 'a' - 'A'
	}
	return b
}

// Int reads an integer argument.
func Int(arg []byte) (int64, error) {
	n, ok := numeric.ParseInt(arg)
	if !ok {
		return 0, ErrNotInteger
	}
	return n, nil
}

// IntBetween reads an integer argument with bounds, both included.
func IntBetween(arg []byte, least, most int64) (int64, error) {
	n, err := Int(arg)
	if err == nil && (n < least || n > most) {
		return 0, Errorf("ERR value is out of range, value must between %d and %d", least, most)
	}
	return n, err
}

// IntAtLeast reads an integer argument, with one error for all that can be wrong with it.
func IntAtLeast(arg []byte, least int64, otherwise error) (int64, error) {
	n, ok := numeric.ParseInt(arg)
	if !ok || n < least {
		return 0, otherwise
	}
	return n, nil
}

// Float reads a double argument.
func Float(arg []byte) (float64, error) {
	f, ok := numeric.ParseFloat(arg)
	if !ok {
		return 0, ErrNotFloat
	}
	return f, nil
}

// Sum adds two integers, unless that overflows.
func Sum(a, b int64) (int64, error) {
	if sum := a + b; (sum > a) == (b > 0) {
		return sum, nil
	}
	return 0, ErrOverflow
}

// Ranks reads a start and a stop, both included, that count from the end if negative.
func Ranks(startArg, stopArg []byte) (start, stop int64, err error) {
	if start, err = Int(startArg); err == nil {
		stop, err = Int(stopArg)
	}
	return start, stop, err
}

// ClampRanks turns Ranks into indexes [from, to) of a sequence; from == to if it selects nothing.
func ClampRanks(start, stop int64, length int) (from, to int) {
	if start < 0 {
		start = max(start+int64(length), 0)
	}
	if stop < 0 {
		stop += int64(length)
	}
	if stop = min(stop, int64(length)-1); start > stop {
		return 0, 0
	}
	return int(start), int(stop) + 1
}

// SampleArgs reads "count [keyword]" for HRANDFIELD and its kin. A negative count allows repeats.
func SampleArgs(args [][]byte, keyword string) (count int64, withKeyword bool, err error) {
	if count, err = IntBetween(args[0], -math.MaxInt64, math.MaxInt64); err != nil {
		return 0, false, err
	}
	switch withKeyword = len(args) == 2 && Is(args[1], keyword); {
	case len(args) > 1 && !withKeyword:
		return 0, false, ErrSyntax
	case withKeyword && max(count, -count) > math.MaxInt64/2:
		return 0, false, ErrOutOfRange
	}
	return count, withKeyword, nil
}

// MultiPop is the arguments of LMPOP and ZMPOP.
type MultiPop struct {
	Keys      [][]byte
	FromFront bool
	Count     int64
}

// ErrNumKeys is the error for a count of keys that is not positive.
const ErrNumKeys Error = "ERR numkeys should be greater than 0"

// MultiPopArgs reads "numkeys key... front|back [COUNT count]", given the keywords for the two ends.
func MultiPopArgs(args [][]byte, front, back string) (pop MultiPop, err error) {
	keys, err := IntAtLeast(args[0], 1, ErrNumKeys)
	if err != nil {
		return pop, err
	}
	if keys >= int64(len(args)-1) {
		return pop, ErrSyntax
	}
	end, options := args[1+keys], args[2+keys:]
	pop = MultiPop{Keys: args[1 : 1+keys], FromFront: Is(end, front), Count: 1}
	if !pop.FromFront && !Is(end, back) {
		return pop, ErrSyntax
	}
	if len(options) >= 2 && Is(options[0], "count") {
		pop.Count, err = IntAtLeast(options[1], 1, Error("ERR count should be greater than 0"))
		options = options[2:]
	}
	if err == nil && len(options) > 0 {
		err = ErrSyntax
	}
	return pop, err
}

// LogPop logs a pop from the one key that a MultiPop or a blocking command chose.
func (c *Context) LogPop(name string, key []byte, count int64) {
	var digits keyspace.Digits
	c.Log(name, key, strconv.AppendInt(digits[:0], count, 10))
}

// Database reads the index of a database.
func (c *Context) Database(arg []byte) (int, error) {
	db, err := IntBetween(arg, math.MinInt32, math.MaxInt32)
	if err == nil && (db < 0 || db >= int64(c.Keys.Databases())) {
		err = ErrNoSuchDatabase
	}
	return int(db), err
}

// ErrNoSuchDatabase is the error for a database index out of range.
const ErrNoSuchDatabase Error = "ERR DB index is out of range"
