package test

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"redoubt/test/grammar"
	"redoubt/test/harness"
)

const flagsField = 2

func loggedIn(t *testing.T, server *harness.Server, user string) *harness.Client {
	t.Helper()
	c := server.Connect()
	c.Expect("+OK", "AUTH", user, "secret")
	return c
}

func defineAnn(admin *harness.Client, rules string) {
	admin.Must(append([]string{"ACL", "SETUSER", "ann", "reset", "on", ">secret"}, strings.Fields(rules)...)...)
}

func shortestRequest(c *harness.Client, name string) []string {
	arity, args := int(c.Must("COMMAND", "INFO", name).Items[0].Items[arityField].Int()), strings.Split(name, "|")
	for len(args) < max(arity, -arity) {
		args = append(args, "1")
	}
	return args
}

// Each command is sent in earnest, by a user who lacks only it, and by one who lacks each of its categories.
func TestEveryCommandIsDeniedToAUserWhoLacksIt(t *testing.T) {
	t.Parallel()
	server := harness.Start(t)
	admin := server.Connect()
	defineAnn(admin, "")
	ann := loggedIn(t, server, "ann")
	for _, name := range commandList(t, admin) {
		info := admin.Must("COMMAND", "INFO", name).Items[0].Items
		if len(info[subcommandsField].Items) > 0 && info[arityField].Int() != -1 {
			continue // it cannot be called but through a subcommand
		}
		args := shortestRequest(admin, name)
		dryRun := append([]string{"ACL", "DRYRUN", "ann"}, args...)
		if slices.Contains(info[flagsField].Texts(), "no_auth") {
			defineAnn(admin, "-@all")
			admin.Expect("+OK", dryRun...)
			continue
		}
		for _, lacked := range append(info[categoriesField].Texts(), name, args[0]) {
			defineAnn(admin, "~* &* +@all -"+lacked)
			if got := ann.Do(args...); !got.IsError() || !strings.HasSuffix(got.Text, "NOPERM User ann has no permissions to run the '"+name+"' command") {
				t.Fatalf("%s without %s: %v", harness.Quote(args), lacked, got)
			}
			defineAnn(admin, "~* &* -@all +"+lacked)
			admin.Expect("+OK", dryRun...)
		}
	}
}

// sampleRequests is each command at its shortest, what the transcripts send, and some of what the grammar draws.
func sampleRequests(t *testing.T, c *harness.Client) (requests [][]string) {
	t.Helper()
	requests = [][]string{strings.Fields("EVALSHA sha 1 k"), strings.Fields("EVALSHA_RO sha 1 k")}
	for _, name := range commandList(t, c) {
		requests = append(requests, shortestRequest(c, name))
	}
	for _, file := range loadTranscripts(t) {
		for _, step := range file.Steps {
			requests = append(requests, step.Args)
		}
	}
	for _, start := range []string{"GEORADIUS k 0 0", "GEORADIUSBYMEMBER k member"} {
		requests = append(requests, strings.Fields(start+" 1 m STORE a STOREDIST b"))
	}
	commands := grammar.New(1, "*/*.txt")
	for range 2000 {
		requests = append(requests, commands.Next())
	}
	return requests
}

// Each key of a request gets a name of its own, and is then withheld: wholly, and in each right that it needs.
func TestEveryKeyIsDeniedToAUserWhoLacksIt(t *testing.T) {
	t.Parallel()
	server := harness.Start(t)
	admin := server.Connect()
	defineAnn(admin, "")
	ann := loggedIn(t, server, "ann")
	keyword := regexp.MustCompile(`^[A-Z]{2,}$`)
	mostKeys, tried := map[string]int{}, map[string]bool{}
	for _, args := range sampleRequests(t, admin) {
		keywords := slices.DeleteFunc(slices.Clone(args), func(arg string) bool { return !keyword.MatchString(arg) })
		form := fmt.Sprint(args[0], len(args), keywords)
		if len(args) > 20 || tried[form] {
			continue
		}
		tried[form] = true
		for at := 1; at < len(args); at++ {
			probe := slices.Clone(args)
			probe[at] = "withheld"
			keys := admin.Do(append([]string{"COMMAND", "GETKEYSANDFLAGS"}, probe...)...).Items
			place := slices.IndexFunc(keys, func(key harness.Reply) bool { return key.Items[0].Text == "withheld" })
			if place < 0 {
				continue
			}
			name, use := strings.ToLower(args[0]), keys[place].Items[1].Texts()
			if subcommand := name + "|" + strings.ToLower(args[1]); !admin.Must("COMMAND", "INFO", subcommand).Items[0].Null {
				name = subcommand
			}
			mostKeys[name] = max(mostKeys[name], len(keys))
			if shape := fmt.Sprint(name, place, len(keys), use); !tried[shape] {
				tried[shape] = true
				expectKeyDenied(admin, ann, probe, use)
			}
		}
	}
	for _, name := range commandList(t, admin) {
		specs := admin.Must("COMMAND", "INFO", name).Items[0].Items[keySpecsField]
		wanted := len(specs.Items)
		if strings.HasPrefix(name, "sort") {
			wanted-- // one stands for the patterns of BY and GET
		}
		if mostKeys[name] < wanted && !slices.Contains(specs.Texts(), "not_key") {
			t.Errorf("no request tried all %d keys of %s", wanted, name)
		}
	}
}

func expectKeyDenied(admin, ann *harness.Client, args, use []string) {
	const allOtherKeys = "+@all ~ ~[^w]* ~w ~w[^i]* ~wi ~wi[^t]* "
	insufficient := []string{""}
	if slices.Contains(use, "access") {
		insufficient = append(insufficient, "%W~withheld")
	}
	if slices.ContainsFunc(use, func(u string) bool { return u == "update" || u == "insert" || u == "delete" }) {
		insufficient = append(insufficient, "%R~withheld")
	}
	for _, rule := range insufficient {
		defineAnn(admin, allOtherKeys+rule)
		admin.Expect(`"User ann has no permissions to access the 'withheld' key"`, append([]string{"ACL", "DRYRUN", "ann"}, args...)...)
		ann.Expect("-NOPERM No permissions to access a key", args...)
	}
}

func TestRulesMayNameEveryCommandOfRedis(t *testing.T) {
	t.Parallel()
	ours := harness.Start(t).Connect()
	for _, name := range commandList(t, harness.Redis(t).New(t).Start().Connect()) {
		if reply := ours.Do("ACL", "SETUSER", "ann", "+"+name, "-"+name); reply.IsError() {
			t.Error(reply)
		}
	}
}

func TestRandomRulesMeanWhatTheyDoInRedis(t *testing.T) {
	t.Parallel()
	redis, ours := harness.Redis(t).New(t).Start().Connect(), harness.Start(t).Connect()
	vocabulary := strings.Fields(`on off nopass resetpass >a >b <a reset clearselectors ( ) (+get (+@write ~a*) +set) () (&*)
		allkeys ~* resetkeys ~a* %R~a* %W~a* %r~b %WR~c %RR~c %~c %R %X~ ~ %R~* &* resetchannels allchannels &a* &b &
		+@all -@all nocommands +@read -@read +@write -@string +@slow -@fast +@connection -@dangerous +@nonsense + - +GET -get +set +mset
		+get|a +get|B +get| -get|a +select|0 -select +client -client +client|id -client|id +client|x +client|id|x +command -command|count
		+publish +psubscribe +smove +eval -script +script|load`)
	requests := []string{"GET a", "GET b", "SET a 1", "SET b 1 GET", "MSET a 1 b 1 c 1", "STRLEN c", "SMOVE a b 1", "SELECT 0", "SELECT 1", "CLIENT ID",
		"CLIENT LIST", "COMMAND", "COMMAND COUNT", "PUBLISH ab 1", "PUBLISH c 1", "PSUBSCRIBE a* b*", "SPUBLISH b 1", "HELLO"}
	random := rand.New(rand.NewPCG(*seed, 0))
	compare := func(args ...string) {
		if got, want := ours.Do(args...).String(), redis.Do(args...).String(); got != want {
			t.Fatalf("%s, for %v%s", harness.Quote(args), ours.Do("ACL", "LIST"), harness.Difference(got, want))
		}
	}
	for range 1000 {
		args := []string{"ACL", "SETUSER", "ann"}
		for range 1 + random.IntN(3) {
			args = append(args, vocabulary[random.IntN(len(vocabulary))])
		}
		compare(args...)
		compare("ACL", "LIST")
		for range 3 {
			compare(append([]string{"ACL", "DRYRUN", "ann"}, strings.Fields(requests[random.IntN(len(requests))])...)...)
		}
	}
}

func TestLosingAUserOrAChannelClosesItsClients(t *testing.T) {
	t.Parallel()
	server := harness.Start(t)
	admin := server.Connect()
	defineAnn(admin, "+@all &news &gossip &sport*")
	subscriber := func(args ...string) *harness.Client {
		c := loggedIn(t, server, "ann")
		c.Must(args...)
		return c
	}
	losers := []*harness.Client{subscriber("SUBSCRIBE", "gossip"), subscriber("SSUBSCRIBE", "gossip"), subscriber("PSUBSCRIBE", "sport*")}
	keeper, idle := subscriber("SUBSCRIBE", "news"), loggedIn(t, server, "ann")
	defineAnn(admin, "+@all &n* &s*")
	for _, c := range losers {
		c.ExpectClosed()
	}
	admin.Expect(":1", "PUBLISH", "news", "hello")
	keeper.ExpectNext(`["message" "news" "hello"]`)

	idle.Send("ACL DELUSER ann\r\nPING\r\n")
	idle.ExpectNext(":1")
	idle.ExpectClosed()
	keeper.ExpectClosed()
}

func TestSecretsReachNoLog(t *testing.T) {
	t.Parallel()
	server := harness.Start(t, "--loglevel", "debug", "--slowlog-log-slower-than", "0")
	c, monitor := server.Connect(), server.Connect()
	monitor.Must("MONITOR")
	for _, line := range []string{
		"ACL SETUSER ann on >hunter2 +@all", "ACL SETUSER ann hunter2", "AUTH ann hunter2", "AUTH ann hunter22", "HELLO 2 AUTH ann hunter2",
		"CONFIG SET requirepass hunter2", "CONFIG SET masterauth hunter2", "AUTH hunter2", "ECHO done",
	} {
		c.Do(strings.Fields(line)...)
	}
	seen := fmt.Sprint(c.Must("SLOWLOG", "GET", "-1"), c.Must("ACL", "LOG"), c.Must("ACL", "LIST"), server.Output())
	for line := ""; !strings.Contains(line, "done"); seen += line {
		line = monitor.Receive().Text
	}
	if strings.Contains(seen, "hunter2") || !strings.Contains(seen, "(redacted)") {
		t.Error(seen)
	}
}
