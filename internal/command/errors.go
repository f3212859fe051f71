package command

import (
	"fmt"
	"strings"
)

// Error is an error reply, as it goes on the wire: its first word is its code.
type Error string

func (e Error) Error() string { return string(e) }

// Errorf formats an Error.
func Errorf(format string, args ...any) error { return Error(fmt.Sprintf(format, args...)) }

// The errors that several families give.
const (
	ErrSyntax        Error = "ERR syntax error"
	ErrWrongType     Error = "WRONGTYPE Operation against a key holding the wrong kind of value"
	ErrNotInteger    Error = "ERR value is not an integer or out of range"
	ErrNotFloat      Error = "ERR value is not a valid float"
	ErrNotPositive   Error = "ERR value is out of range, must be positive"
	ErrOutOfRange    Error = "ERR value is out of range"
	ErrOverflow      Error = "ERR increment or decrement would overflow"
	ErrNotFinite     Error = "ERR increment would produce NaN or Infinity"
	ErrNoSuchKey     Error = "ERR no such key"
	ErrReplyTooLarge Error = "ERR value is out of range: a reply with repeats is limited to 16777216 elements and 1 GB"
)

// ErrSubcommandSyntax is the running subcommand's error for arguments that its arity lets through.
func (c *Context) ErrSubcommandSyntax() error {
	return Errorf("ERR unknown subcommand or wrong number of arguments for '%s'. Try %s HELP.", c.Args[1], strings.ToUpper(string(c.Args[0])))
}

// WrongArity is the error for a wrong number of arguments.
func WrongArity(fullName string) error {
	return Errorf("ERR wrong number of arguments for '%s' command", fullName)
}
