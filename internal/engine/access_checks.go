package engine

import (
	"bytes"
	"sort"
	"time"

	"redoubt/internal/acl"
	cmd "redoubt/internal/command"
)

// permit returns why the session's user may not make a request of the right arity.
func (w *worker) permit(request *cmd.Request) error {
	if w.session.account.Load().IsUnrestricted() {
		return nil
	}
	return w.judge(request.Spec, request.Args)
}

func (w *worker) judge(spec *cmd.Spec, args [][]byte) error {
	user := w.session.account.Load().User()
	verdict := user.Check(spec, args)
	var reasonInExec string
	switch verdict.Reason {
	case acl.Allowed:
		return nil
	case acl.NotEveryKey:
		if w.session.transaction != nil {
			return nil // it is only being queued, and as in Redis fails alone when EXEC runs it
		}
		return patternDenied(spec, args)
	case acl.NoCommand:
		reasonInExec = "no permission to execute the command or subcommand"
	case acl.NoKey:
		reasonInExec = "no permission to touch the specified keys"
	default:
		reasonInExec = "no permission to access one of the channels used as arguments"
	}
	object, message := describeDenial(user, verdict, spec, args)
	w.logDenial(verdict.Reason, object, user.Name())
	if w.inTransaction {
		message = "ACLs rules changed between the moment the transaction was accumulated and the EXEC call. " +
			"This command is no longer allowed for the following reason: " + reasonInExec
	}
	return cmd.Error("NOPERM " + message)
}

// describeDenial returns what ACL LOG shows as denied, and what the client is told.
func describeDenial(user *acl.User, verdict acl.Verdict, spec *cmd.Spec, args [][]byte) (object, message string) {
	if verdict.Reason == acl.NoCommand {
		return spec.FullName, explain(user, verdict, spec, args)
	}
	name := args[verdict.At]
	return string(name[:min(len(name), acl.MaxLoggedBytes)]), "No permissions to access a " + verdict.Reason.String()
}

// explain says what a user lacks, by name.
func explain(user *acl.User, verdict acl.Verdict, spec *cmd.Spec, args [][]byte) string {
	lacks := "User " + user.Name() + " has no permissions to "
	switch verdict.Reason {
	case acl.NoCommand:
		return lacks + "run the '" + spec.FullName + "' command"
	case acl.NotEveryKey:
		return lacks + "read every key, which a pattern needs"
	}
	return lacks + "access the '" + string(args[verdict.At]) + "' " + verdict.Reason.String()
}

// patternDenied names the option that ends the shortest start of the request to have a pattern.
func patternDenied(spec *cmd.Spec, args [][]byte) error {
	const shortest = 4 // SORT key BY pattern
	end := shortest + sort.Search(len(args)-shortest, func(i int) bool { return spec.ReachesAnyKey(args[:shortest+i]) })
	return cmd.Errorf("ERR %s option of SORT denied due to insufficient ACL permissions.", bytes.ToUpper(args[end-2]))
}

func (w *worker) logDenial(reason acl.Reason, object, username string) {
	s, now := w.session, time.Now()
	denial := acl.Denial{Reason: reason, Context: "toplevel", Object: object, Username: username}
	if isOurs := w.Caller == s; isOurs { // a blocked command may be retried on any loop
		w.showSession(0)
		if w.InScript {
			denial.Context = "lua"
		} else if w.inTransaction || s.transaction != nil {
			denial.Context = "multi"
		}
	}
	client := bytes.TrimSuffix(s.describe(nil, now), []byte("\n"))
	w.engine.access.denials.Add(denial, string(client), now, w.engine.Settings.Current().ACLLogLength)
}
