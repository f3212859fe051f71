package engine

import (
	"crypto/rand"
	"encoding/hex"
	"strings"
	"time"

	"redoubt/internal/acl"
	cmd "redoubt/internal/command"
	"redoubt/internal/resp"
)

const administers = ownConnection | cmd.Admin

var aclCommand = cmd.Spec{Name: "acl", Arity: -2, Summary: "Manage users and their rights.", Subcommands: []cmd.Spec{
	{Name: "setuser", Arity: -3, Flags: administers, Tips: onAllNodes, Run: aclSetUser,
		Syntax: "username [rule [rule ...]]", Summary: "Create or change a user, by all of the rules or none."},
	{Name: "getuser", Arity: 3, Flags: administers, Run: aclGetUser,
		Syntax: "username", Summary: "Describe a user."},
	{Name: "deluser", Arity: -3, Flags: administers, Tips: onAllNodes, Run: aclDeleteUsers,
		Syntax: "username [username ...]", Summary: "Delete users, and close their connections."},
	{Name: "list", Arity: 2, Flags: administers, Run: listUsers((*acl.User).String),
		Summary: "Return the rules of every user."},
	{Name: "users", Arity: 2, Flags: administers, Run: listUsers((*acl.User).Name),
		Summary: "Name the users."},
	{Name: "whoami", Arity: 2, Flags: ownConnection, Run: aclWhoAmI,
		Summary: "Name this connection's user."},
	{Name: "cat", Arity: -2, Flags: ownConnection, Run: aclCategories,
		Syntax: "[category]", Summary: "Name the categories, or the commands in one."},
	{Name: "dryrun", Arity: -4, Flags: administers, Run: aclDryRun,
		Syntax: "username command [arg [arg ...]]", Summary: "Say whether a user may run a command, without running it."},
	{Name: "genpass", Arity: -2, Flags: ownConnection, Run: aclGeneratePassword,
		Syntax: "[bits]", Summary: "Return a random password."},
	{Name: "log", Arity: -2, Flags: administers, Run: aclLog,
		Syntax: "[count | RESET]", Summary: "Return the latest denials, or forget them."},
	{Name: "save", Arity: 2, Flags: administers, Tips: onAllNodes, Run: aclSave,
		Summary: "Write the users to the ACL file."},
	{Name: "load", Arity: 2, Flags: administers, Run: aclLoad,
		Summary: "Replace the users with those in the ACL file."},
}}

func usersOf(c *cmd.Context) *acl.Registry { return sessionOf(c).worker.engine.access.users }

func aclWords(args [][]byte) []string {
	words := make([]string, len(args))
	for i, arg := range args {
		words[i] = string(arg)
	}
	return words
}

func writeWords(w *resp.Writer, words []string) {
	w.Array(len(words))
	w.BulkStrings(words...)
}

func tooManyForACL(c *cmd.Context) error {
	return cmd.Errorf("ERR unknown subcommand or wrong number of arguments for '%s'. Try ACL HELP.", c.Args[1])
}

func aclSetUser(c *cmd.Context) error {
	account, err := usersOf(c).SetUser(string(c.Args[2]), aclWords(c.Args[3:]))
	if err != nil {
		return cmd.Errorf("ERR %v", err)
	}
	sessionOf(c).closeDeprivedSubscribers(account)
	c.Reply.OK()
	return nil
}

func aclDeleteUsers(c *cmd.Context) error {
	deleted, err := usersOf(c).Delete(aclWords(c.Args[2:]))
	if err != nil {
		return cmd.Errorf("ERR %v", err)
	}
	sessionOf(c).closeDeletedUsers()
	c.Reply.Int(deleted)
	return nil
}

func (s *session) closeDeletedUsers() {
	s.kill(func(other *session) bool { return other.account.Load().IsDeleted() })
}

// closeDeprivedSubscribers closes the clients of a user that listen to what it no longer may.
func (s *session) closeDeprivedSubscribers(account *acl.Account) {
	if account.User().HasEveryChannel() {
		return
	}
	clients := &s.worker.engine.clients
	isDeprived := func(other *session) bool {
		return other.account.Load() == account && !account.User().MayKeep(other.subscriptions())
	}
	s.kill(isDeprived)

	// Another loop may have permitted a subscription that it has yet to make.
	for _, other := range clients.all() {
		if other.worker != s.worker && other.account.Load() == account {
			other.conn.BetweenVisits(func() {
				if isDeprived(other) {
					clients.kill(other)
				}
			})
		}
	}
}

func aclGetUser(c *cmd.Context) error {
	account := usersOf(c).Find(string(c.Args[2]))
	if account == nil {
		c.Reply.Null()
		return nil
	}
	user, w := account.User(), &c.Reply
	root, selectors := user.Selectors()
	w.Map(6)
	w.BulkString("flags")
	w.Set(len(user.Flags()))
	w.BulkStrings(user.Flags()...)
	w.BulkString("passwords")
	writeWords(w, user.Hashes())
	writeRights(w, root)
	w.BulkString("selectors")
	w.Array(len(selectors))
	for _, selector := range selectors {
		w.Map(3)
		writeRights(w, selector)
	}
	return nil
}

func writeRights(w *resp.Writer, s *acl.Selector) {
	w.BulkStrings("commands", strings.Join(s.CommandRules(), " "), "keys", strings.Join(s.KeyRules(), " "),
		"channels", strings.Join(s.ChannelRules(), " "))
}

func listUsers(show func(*acl.User) string) func(*cmd.Context) error {
	return func(c *cmd.Context) error {
		users := usersOf(c).Users()
		c.Reply.Array(len(users))
		for _, user := range users {
			c.Reply.BulkString(show(user))
		}
		return nil
	}
}

func aclWhoAmI(c *cmd.Context) error {
	c.Reply.BulkString(sessionOf(c).userName())
	return nil
}

func aclCategories(c *cmd.Context) error {
	if len(c.Args) == 2 {
		writeWords(&c.Reply, cmd.AllCategories.Names())
		return nil
	}
	if len(c.Args) > 3 {
		return tooManyForACL(c)
	}
	category, known := acl.Category(cmd.Lower(c.Args[2]))
	if !known {
		return cmd.Errorf("ERR Unknown category '%.128s'", cmd.Quotable(c.Args[2]))
	}
	var names []string
	for _, spec := range sessionOf(c).worker.engine.table.All() {
		if spec.Categories&category != 0 {
			names = append(names, spec.FullName)
		}
	}
	writeWords(&c.Reply, names)
	return nil
}

func aclDryRun(c *cmd.Context) error {
	account, args := usersOf(c).Find(string(c.Args[2])), c.Args[3:]
	spec := sessionOf(c).worker.engine.table.Resolve(args)
	switch {
	case account == nil:
		return cmd.Errorf("ERR User '%s' not found", cmd.Quotable(c.Args[2]))
	case spec == nil:
		return cmd.Errorf("ERR Command '%s' not found", cmd.Quotable(args[0]))
	case !spec.Accepts(len(args)):
		return cmd.WrongArity(spec.FullName)
	}
	user := account.User()
	if verdict := user.Check(spec, args); verdict.Reason == acl.Allowed {
		c.Reply.OK()
	} else {
		c.Reply.BulkString(explain(user, verdict, spec, args))
	}
	return nil
}

// optionalNumber reads the only argument of a subcommand, if it has one.
func optionalNumber(c *cmd.Context, otherwise int64) (int64, error) {
	switch len(c.Args) {
	case 2:
		return otherwise, nil
	case 3:
		return cmd.Int(c.Args[2])
	}
	return 0, tooManyForACL(c)
}

func aclGeneratePassword(c *cmd.Context) error {
	const usualBits, maxBits = 256, 4096
	bits, err := optionalNumber(c, usualBits)
	if err != nil {
		return err
	}
	if bits < 1 || bits > maxBits {
		return cmd.Errorf("ERR ACL GENPASS argument must be the number of bits for the output password, a positive number up to %d", maxBits)
	}
	random := make([]byte, (bits+7)/8)
	_, _ = rand.Read(random) // never fails
	c.Reply.BulkString(hex.EncodeToString(random)[:(bits+3)/4])
	return nil
}

func aclLog(c *cmd.Context) error {
	denials, w := &sessionOf(c).worker.engine.access.denials, &c.Reply
	if len(c.Args) == 3 && cmd.Is(c.Args[2], "reset") {
		denials.Clear()
		w.OK()
		return nil
	}
	count, err := optionalNumber(c, 10)
	if err != nil {
		return err
	}
	entries := denials.Latest(int(max(count, 0)))
	w.Array(len(entries))
	for _, entry := range entries {
		w.Map(10)
		w.BulkString("count")
		w.Int64(entry.Count)
		w.BulkStrings("reason", entry.Reason.String(), "context", entry.Context, "object", entry.Object, "username", entry.Username, "age-seconds")
		w.Float(float64(time.Since(entry.Updated).Milliseconds()) / 1000)
		w.BulkStrings("client-info", entry.Client, "entry-id")
		w.Int64(entry.ID)
		w.BulkString("timestamp-created")
		w.Int64(entry.Created.UnixMilli())
		w.BulkString("timestamp-last-updated")
		w.Int64(entry.Updated.UnixMilli())
	}
	return nil
}
