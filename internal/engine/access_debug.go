package engine

import (
	"time"

	cmd "redoubt/internal/command"
)

// To clients and to ACL rules, DEBUG has arguments rather than subcommands.
var debugCommand = cmd.Spec{Name: "debug", Arity: -2, Flags: administers | cmd.AllKeys, Run: debugSleep,
	Syntax: "SLEEP seconds", Summary: "Hold up every command on data, to test how clients cope."}

const maxSleep = 24 * time.Hour

func debugSleep(c *cmd.Context) error {
	switch {
	case !sessionOf(c).worker.settings.DebugCommand.Allows(IsLocal(c)):
		return cmd.Error(`ERR DEBUG command not allowed. If the enable-debug-command option is set to "local", you can run it from a ` +
			"local connection, otherwise you need to set this option in the configuration file, and then restart the server.")
	case len(c.Args) != 3 || !cmd.Is(c.Args[1], "sleep"):
		return cmd.Error("ERR unknown subcommand or wrong number of arguments: Redoubt has only DEBUG SLEEP seconds")
	}
	seconds, err := cmd.Float(c.Args[2])
	if err != nil {
		return err
	}
	if seconds < 0 || seconds > maxSleep.Seconds() {
		return cmd.ErrOutOfRange
	}
	time.Sleep(time.Duration(seconds * float64(time.Second)))
	c.Reply.OK()
	return nil
}
