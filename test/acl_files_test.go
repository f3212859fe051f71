package test

import (
	"path/filepath"
	"strings"
	"testing"

	"redoubt/test/harness"
)

var awkwardRules = []string{"ACL", "SETUSER", `"b#`, "on", ">secret", "+get", `~it's"\`, "(+set '~a)' ~b)"}

func TestACLFile(t *testing.T) {
	t.Parallel()
	harness.RedoubtOnly(t)
	server := harness.Subject(t).New(t, "--aclfile", "users.acl")
	path := filepath.Join(server.Dir, "users.acl")
	expectMentions(t, server.Refusal(), "users.acl", "no such file")

	writeFile(t, path, "\uFEFF# staff\r\nuser ann on >secret ~* +@all -eval\r\n")
	admin := server.Start().Connect()
	ann := loggedIn(t, server, "ann")
	admin.Must(awkwardRules...)
	users := admin.Must("ACL", "LIST").String()
	admin.Expect("+OK", "ACL", "SAVE")
	saved := readFile(t, path)
	if strings.Contains(saved, "secret") {
		t.Error(saved)
	}

	writeFile(t, path, "user cy on nopass\nuser ann on hunter2\n")
	expectMentions(t, admin.Do("ACL", "LOAD").Text, "users.acl:2: rule 2: Syntax error", "no change")
	admin.Expect(users, "ACL", "LIST")
	ann.Expect("+PONG", "PING")

	writeFile(t, path, "user cy on >secret\n")
	admin.Expect("+OK", "ACL", "LOAD")
	admin.Expect(`["cy" "default"]`, "ACL", "USERS")
	ann.ExpectClosed()

	server.Kill()
	writeFile(t, path, "user ann on hunter2\n")
	if refusal := server.Refusal(); !strings.Contains(refusal, "users.acl:1") || strings.Contains(refusal, "hunter2") {
		t.Error(refusal)
	}
	writeFile(t, path, saved)
	server.Start().Connect().Expect(users, "ACL", "LIST")

	redis := harness.Redis(t).New(t, "--aclfile", path).Start()
	loggedIn(t, redis, `"b#`).Expect("+OK", "SET", "a)", "v")
}

func TestConfigRewriteKeepsUsers(t *testing.T) {
	t.Parallel()
	harness.RedoubtOnly(t)
	const unchanged = "user ann   on >secret allkeys +get\n"
	server := configured(t, unchanged+"user gone on\nuser cy off\nuser default on nopass ~* &* +@all\ninclude more.conf\n")
	writeFile(t, filepath.Join(server.Dir, "more.conf"), "user dee on\n")
	admin := server.Start().Connect()
	admin.Pipeline([][]string{awkwardRules, {"ACL", "DELUSER", "gone"}, {"ACL", "SETUSER", "cy", "on", ">hunter2"}, {"CONFIG", "SET", "requirepass", "secret"}})
	users := admin.Must("ACL", "LIST").String()
	admin.Expect("+OK", "CONFIG", "REWRITE")
	written := readFile(t, server.ConfigFile)
	if !strings.HasPrefix(written, unchanged) || strings.Contains(written, "hunter2") || strings.Contains(written, "nopass") {
		t.Error(written)
	}

	admin.Must("ACL", "SETUSER", "dee", "off")
	expectMentions(t, admin.Do("CONFIG", "REWRITE").Text, "more.conf:1", "dee")
	if after := readFile(t, server.ConfigFile); after != written {
		t.Errorf("a refused rewrite left %s", after)
	}
	loggedIn(t, server.Crash(), "default").Expect(users, "ACL", "LIST")
}

func TestRenamedCommands(t *testing.T) {
	t.Parallel()
	long := strings.Repeat("x", 100)
	server := configured(t, "rename-command SET Put\nrename-command CONFIG "+long+"\nrename-command flushall ''\nrename-command EVAL ''\n"+
		"rename-command DEL set2\nrename-command RPUSH del\nuser ann on >secret ~* +@all -set\n", durable...)
	c := server.Start().Connect()
	c.Send("PUT k v\r\nSET k lost\r\nDEL list a\r\n")
	c.ExpectNext("+OK", `-"ERR unknown command 'SET', with args beginning with: 'k' 'lost' "`, ":1")
	for _, name := range []string{"FLUSHALL", "CONFIG", ""} {
		expectMentions(t, c.Do(name).Text, "unknown command")
	}
	c.Expect(`["timeout" "0"]`, long, "GET", "timeout")
	c.Pipeline([][]string{{"MULTI"}, {"DEL", "list", "b"}, {"EXEC"}})
	loggedIn(t, server, "ann").Expect("-NOPERM User ann has no permissions to run the 'set' command", "PUT", "k", "lost")

	harness.RedoubtOnly(t) // Redis could not replay this
	server.ConfigFile = ""
	c = server.Crash().Connect()
	c.Expect(`"v"`, "GET", "k")
	c.Expect(`["a" "b"]`, "LRANGE", "list", "0", "-1")

	expectMentions(t, configured(t, "rename-command SET get\n").Refusal(), "redis.conf:1", "another command")
}

func TestProtectedActionsCanBeEnabled(t *testing.T) {
	t.Parallel()
	harness.RedoubtOnly(t)
	server := harness.Start(t, "--enable-protected-configs", "local", "--enable-debug-command", "local")
	c := server.Connect()
	c.Expect("+OK", "DEBUG", "SLEEP", "0.001")
	expectMentions(t, c.Do("DEBUG", "JMAP").Text, "only DEBUG SLEEP")
	expectMentions(t, c.Do("CONFIG", "SET", "requirepass", "secret", "dir", t.TempDir()).Text, "dir cannot change")
	server.Connect().Expect("+PONG", "PING")
	c.Pipeline([][]string{{"CONFIG", "SET", "dbfilename", "other.rdb"}, {"SAVE"}})
	if !exists(t, filepath.Join(server.Dir, "other.rdb")) {
		t.Error("SAVE did not use the new name")
	}
}
