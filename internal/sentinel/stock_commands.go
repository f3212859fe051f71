package sentinel

import (
	"strings"

	cmd "redoubt/internal/command"
	"redoubt/internal/config"
	"redoubt/internal/watch"
)

var stockSubcommands = []cmd.Spec{
	{Name: "monitor", Arity: 6, Flags: cmd.Admin, Run: watching(monitor),
		Syntax: "name host port quorum", Summary: "Begin to watch a stock primary."},
	{Name: "set", Arity: -5, Flags: cmd.Admin, Syntax: "name option value [option value ...]", Summary: "Change how a stock primary is watched.",
		Run: watching(func(s *session, w *watch.Watcher, args []string) error { return s.okUnless(w.Set(args[0], args[1:])) })},
	{Name: "remove", Arity: 3, Flags: cmd.Admin, Syntax: "name", Summary: "Cease to watch a stock primary.",
		Run: watching(func(s *session, w *watch.Watcher, args []string) error { return s.okUnless(w.Remove(args[0])) })},
	{Name: "reset", Arity: 3, Flags: cmd.Admin, Run: watching(reset),
		Syntax: "pattern", Summary: "Forget the replicas and sentinels that have gone."},
	{Name: "flushconfig", Arity: 2, Flags: cmd.Admin, Summary: "Save what is known of the stock primaries.",
		Run: watching(func(s *session, w *watch.Watcher, _ []string) error { return s.okUnless(w.Save()) })},
	{Name: "opinions", Arity: -2, Flags: cmd.Admin, Syntax: "[hello [hello ...]]", Summary: "Tell another sentinel what this one thinks of each stock primary.",
		Run: watching(func(s *session, w *watch.Watcher, args []string) error { s.Reply.Bulk(w.Testify(args)); return nil })},
}

func watching(run func(*session, *watch.Watcher, []string) error) func(*cmd.Context) error {
	return handler(func(s *session) error {
		if s.server.Watcher == nil {
			return cmd.Errorf("ERR SENTINEL %s is not supported: a group watches only itself, and keeps its own list of members. "+
				"See redoubt status and redoubt node", strings.ToUpper(s.Spec.Name))
		}
		return asReply(run(s, s.server.Watcher, texts(s.Args[2:])))
	})
}

func monitor(s *session, w *watch.Watcher, args []string) error {
	watched, err := config.NewWatched(args[0], args[1], args[2], args[3])
	if err != nil {
		return err
	}
	return s.okUnless(w.Monitor(watched))
}

func reset(s *session, w *watch.Watcher, args []string) error {
	count, err := w.Reset(args[0])
	if err == nil {
		s.Reply.Int(count)
	}
	return err
}
