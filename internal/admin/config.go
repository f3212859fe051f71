package admin

import (
	cmd "redoubt/internal/command"
	"redoubt/internal/engine"
)

func texts(args [][]byte) []string {
	all := make([]string, len(args))
	for i, arg := range args {
		all[i] = string(arg)
	}
	return all
}

func (a *Admin) configGet(c *cmd.Context) error {
	pairs := a.Settings.Get(texts(c.Args[2:])...)
	c.Reply.Map(len(pairs) / 2)
	c.Reply.BulkStrings(pairs...)
	return nil
}

func (a *Admin) configSet(c *cmd.Context) error {
	set := a.Settings.Set
	if a.Settings.Current().ProtectedConfigs.Allows(engine.IsLocal(c)) {
		set = a.Settings.SetProtected
	}
	ignored, err := set(texts(c.Args[2:]), a.Apply)
	if err != nil {
		return generic(err)
	}
	a.LogIgnored(ignored)
	c.Reply.OK()
	return nil
}

// LogIgnored names directives that were accepted but change nothing.
func (a *Admin) LogIgnored(directives []string) {
	if len(directives) > 0 {
		a.Logger.Info("These directives have no effect in Redoubt", "directives", directives)
	}
}

func (a *Admin) configRewrite(c *cmd.Context) error {
	c.Caller.Await(func() (string, error) { return "OK", generic(a.Settings.Rewrite(a.Engine.Users())) })
	return nil
}

func (a *Admin) resetStats(c *cmd.Context) error {
	a.Engine.ResetStats()
	a.Replication.ResetStats()
	a.Engine.ResetAccessDenials()
	a.history.reset(a.Transport.Traffic())
	c.Reply.OK()
	return nil
}

// generic makes a reply of an error, if there is one, from a package that knows nothing of replies.
func generic(err error) error {
	if err == nil {
		return nil
	}
	return cmd.Errorf("ERR %v", err)
}
