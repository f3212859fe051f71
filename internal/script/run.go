package script

import (
	"errors"
	"time"

	cmd "redoubt/internal/command"
	"redoubt/internal/lua"
	"redoubt/internal/numeric"
)

const (
	errScriptBusy   cmd.Error = "BUSY Redis is busy running a script. You can only call SCRIPT KILL or SHUTDOWN NOSAVE."
	errFunctionBusy cmd.Error = "BUSY Redis is busy running a script. You can only call FUNCTION KILL or SHUTDOWN NOSAVE."
	errKilled       cmd.Error = "ERR Script killed by user with SCRIPT KILL..."

	errUnkillable cmd.Error = "UNKILLABLE Sorry the script already executed write commands against the dataset. " +
		"You can either wait the script termination or kill the server in a hard way using the SHUTDOWN NOSAVE command."
	errStaleFlag cmd.Error = "MASTERDOWN Link with MASTER is down, replica-serve-stale-data is set to 'no' " +
		"and 'allow-stale' flag is not set on the script."
)

// run is the one script or function that is running, or else zero.
type run struct {
	*entry
	Restrictions
	host    Host
	request [][]byte

	program     *program
	interpreter *interpreter
	keys, args  [][]byte
	started     time.Time // only for a function

	resp3         bool // for the replies that it gets
	wrote, killed bool
	failedAt      lua.FrameInfo

	// The outcome is one of these.
	refusal error
	failure *failure
	result  lua.Value
}

func (r *run) isActive() bool { return r.host != nil }

// serve is the handler of each command that runs a program.
func (r *Runtime) serve(c *cmd.Context, e *entry) error {
	host := hostOf(c)
	if host == nil {
		return cmd.Error("ERR a log must hold a script's effects, and not its text")
	}
	run := &r.run
	run.entry, run.host, run.request, run.Restrictions = e, host, c.Args, host.Restrictions()
	defer run.end()
	if host.RunScript(e.busy, r.runBody); run.refusal != nil {
		return run.refusal
	}
	reply := replyWriter{Writer: &c.Reply, run: run, codes: r.errorCodes}
	if run.failure != nil {
		reply.writeFailure(*run.failure)
	} else if err := reply.writeResult(); err != nil {
		return err
	}
	reply.countErrors()
	return nil
}

func (r *Runtime) execute() {
	run := &r.run
	if run.refusal = run.prepare(run); run.refusal == nil {
		run.refusal = run.checkFlags()
	}
	if run.refusal == nil {
		run.interpreter.call()
	}
}

// end also follows a panic.
func (r *run) end() {
	if r.interpreter != nil {
		r.interpreter.reset()
	}
	*r = run{}
}

func (r *run) countKeys(notANumber cmd.Error) error {
	rest := r.request[3:]
	switch count, ok := numeric.ParseInt(r.request[2]); {
	case !ok:
		return notANumber
	case count > int64(len(rest)):
		return cmd.Error("ERR Number of keys can't be greater than number of args")
	case count < 0:
		return cmd.Error("ERR Number of keys can't be negative")
	default:
		r.keys, r.args = rest[:count], rest[count:]
		return nil
	}
}

// checkFlags repeats some of admission, since a transaction may have queued the
// request before the program existed.
func (r *run) checkFlags() error {
	f := r.program.flags
	switch {
	case r.InCluster && f&noCluster != 0:
		return cmd.Error("ERR Can not run script on cluster, 'no-cluster' flag is set.")
	case r.Stale && f&declared == 0:
		return cmd.Error("MASTERDOWN Link with MASTER is down and replica-serve-stale-data is set to 'no'.")
	case r.Stale && f&allowStale == 0:
		return errStaleFlag
	case f&declared == 0 || f&noWrites != 0:
		return nil
	case r.Write != nil:
		return r.Write
	case r.readOnly:
		return cmd.Error("ERR Can not execute a script with write flag using *_ro command.")
	case r.Full && f&allowOOM == 0:
		return cmd.Error("OOM allow-oom flag is not set on the script, can not run it when used memory > 'maxmemory'")
	}
	return nil
}

func (r *run) tick() error {
	if err := r.host.Tick(); err != nil || !r.killed {
		return err
	}
	return errKilled
}

// killer returns SCRIPT KILL or FUNCTION KILL: the one that the error busy names.
func (r *Runtime) killer(busy error) func(*cmd.Context) error {
	return func(c *cmd.Context) error {
		switch run := &r.run; {
		case !run.isActive():
			return cmd.Error("NOTBUSY No scripts in execution right now.")
		case run.wrote:
			return errUnkillable
		case !errors.Is(run.busy, busy):
			return run.busy
		}
		r.run.killed = true
		c.Reply.OK()
		return nil
	}
}
