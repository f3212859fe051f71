package script

import (
	"log/slog"
	"math"
	"time"

	"redoubt/internal/command"
)

// Host is the server, as a script sees it. The Caller of a client's command is
// one; a command that is replayed from the log has none.
type Host interface {
	// RunScript calls body, whose commands are one unit for other clients and
	// for the log. The handler writes its reply afterwards. If the script lasts,
	// other clients are refused with busy.
	RunScript(busy error, body func())

	// Tick is called by a script at work, about once a millisecond. It may serve
	// other clients, and so run SCRIPT KILL. An error must end the script.
	Tick() error

	// Resolve returns the command that a request names, or nil.
	Resolve(args [][]byte) *command.Spec

	// Permit returns why the user may not make a request of the right arity, in
	// ACL's words and without an error code. With record, ACL LOG gets a denial.
	Permit(spec *command.Spec, args [][]byte, record bool) error

	// Call runs a request that has passed every check. It keeps no argument,
	// and the reply is valid until the next call or the end of RunScript.
	Call(spec *command.Spec, args [][]byte, resp3 bool) (reply []byte, took time.Duration)

	// Reject counts an error, and the request that failed a check unless spec is nil.
	Reject(spec *command.Spec, err error)

	// Fail counts the command that ran the script as failed, after RunScript.
	Fail()

	// Locate returns why the keys of a request are out of a script's reach in a cluster.
	Locate(spec *command.Spec, args [][]byte, mayCrossSlots bool) error

	// Restrictions may be asked for before RunScript too.
	Restrictions() Restrictions

	// Log writes to the server's log.
	Log(level slog.Level, message string)
}

// Restrictions are what the state of the server forbids a script.
type Restrictions struct {
	Write     error // why nothing may be written
	Full      bool  // of data, beyond maxmemory
	Stale     bool  // this replica has lost its primary, and must not serve old data
	InCluster bool
	MaxBytes  int64 // of the interpreter's memory
}

// hostOf returns nil for a command that is replayed.
func hostOf(c *command.Context) Host {
	host, _ := c.Caller.(Host)
	return host
}

func maxBytesUnder(host Host) int64 {
	if host == nil {
		return math.MaxInt64
	}
	return host.Restrictions().MaxBytes
}
