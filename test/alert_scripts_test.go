package test

import (
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"redoubt/test/harness"
)

func TestScriptsGetWhatRedisSentinelGivesThem(t *testing.T) {
	awaitGroupPlace(t)
	harness.RedoubtOnly(t)
	notification, reconfig := writeAlertScripts(t, "")
	ours, theirs := newStockSentinel(t, "").Server, harness.Redis8(t).New(t, "--sentinel")
	theirs.ConfigFile = filepath.Join(theirs.Dir, "sentinel.conf")
	inbox, url := startWebhook(t, false)
	ours.Flags = []string{"--client-reconfig-script", reconfig, "--alert-webhook", url}
	sets := make(map[*harness.Server]*stockSet)
	for sentinel, lines := range map[*harness.Server]string{ours: "", theirs: "sentinel client-reconfig-script mymaster " + reconfig + "\n"} {
		sets[sentinel] = startStockServers(t, harness.Redis8(t), 2)
		writeFile(t, sentinel.ConfigFile, sets[sentinel].monitorLine(1)+quickFailover+lines+
			"sentinel failover-timeout mymaster 10000\nsentinel notification-script mymaster "+notification+"\n")
		sentinel.Start()
	}
	for sentinel, set := range sets {
		harness.Eventually(t, "the replica to be found", func() bool {
			return slices.ContainsFunc(sentinel.Do("SENTINEL", "REPLICAS", "mymaster").Items, func(replica harness.Reply) bool {
				return sentinelFields(replica)["master-link-status"] == "ok"
			})
		})
		set.servers[0].Kill()
	}
	calls := make(map[*harness.Server][]string)
	for sentinel, set := range sets {
		ports := strings.NewReplacer(strconv.Itoa(set.servers[0].Port), "OLD", strconv.Itoa(set.servers[1].Port), "NEW")
		calls[sentinel] = []string{ports.Replace(awaitScriptCall(t, sentinel, reconfig, "mymaster"))}
		for _, event := range []string{"+monitor|", "+sdown|master", "+odown|", "+new-epoch|1", "+try-failover|", "+selected-slave|", "+promoted-slave|", "+switch-master|"} {
			calls[sentinel] = append(calls[sentinel], ports.Replace(awaitScriptCall(t, sentinel, notification, event)))
		}
		if all := readFile(t, filepath.Join(sentinel.Dir, "notified")); strings.Contains(all, "+slave|") {
			t.Errorf("%s tells of routine events:\n%s", sentinel.Program, all)
		}
	}
	if !slices.Equal(calls[ours], calls[theirs]) {
		t.Errorf("got  %q\nwant %q", calls[ours], calls[theirs])
	}
	inbox.await(t, "failover: "+sets[ours].servers[1].Addr()+" is the primary of mymaster")
	for _, name := range []string{"notification-script", "client-reconfig-script"} {
		expectSentinelError(t, ours.Connect(), "ERR a script can be named only", "SENTINEL", "SET", "mymaster", name, reconfig)
	}
}

func TestHangingScriptsAndWebhooksHoldUpNothing(t *testing.T) {
	awaitGroupPlace(t)
	// They hang until their server has gone, however that comes about.
	notification, reconfig := writeAlertScripts(t, "while kill -0 $PPID; do sleep 1; done")
	inbox, url := startWebhook(t, true)
	g := harness.StartGroup(t, 3, "--notification-script", notification, "--client-reconfig-script", reconfig, "--alert-webhook", url)
	for range 2 { // the second time, while all that the first has set off hangs
		for _, member := range g.Members {
			awaitScriptCall(t, member.Server, notification, "+monitor|")
		}
		old := g.Primary()
		old.Kill()
		heir := g.PrimaryAmong(g.Others(old))
		awaitScriptCall(t, heir.Server, reconfig, "mymaster|")
		inbox.await(t, "failover: ")
		g.Start()
	}
	g.Expect("+OK", "SET", "k", "v")
	harness.Eventually(t, "a script to be listed as running", func() bool {
		return slices.ContainsFunc(g.Members, func(member *harness.Member) bool {
			c := dialSentinel(t, member)
			defer c.Close()
			return strings.Contains(c.Must("SENTINEL", "PENDING-SCRIPTS").String(), "running")
		})
	})
	for _, member := range g.Members {
		member.Signal(syscall.SIGTERM)
	}
	for _, member := range g.Members {
		if status := member.Wait(); status != 0 || strings.Contains(member.Output(), "hidden") {
			t.Errorf("the exit status is %d, and the log:\n%s", status, member.Output())
		}
	}
}

func TestScriptsGetSentinelsArgumentsInAGroup(t *testing.T) {
	awaitGroupPlace(t)
	notification, reconfig := writeAlertScripts(t, "")
	g := harness.StartGroup(t, 3, "--notification-script", notification, "--client-reconfig-script", reconfig, "--group-name", "shop")
	for _, member := range g.Members {
		awaitScriptCall(t, member.Server, notification, "+monitor|master shop 127.0.0.1 ")
	}
	old := g.Primary()
	old.Kill()
	for _, member := range g.Others(old) {
		harness.Eventually(t, "a call that names the new primary", func() bool {
			heir := g.PrimaryAmong(g.Others(old))
			role := map[bool]string{true: "leader", false: "observer"}[member == heir]
			return slices.ContainsFunc(g.Others(heir), func(from *harness.Member) bool {
				return slices.Contains(scriptCalls(member.Server, reconfig), fmt.Sprintf("shop|%s|start|127.0.0.1|%d|127.0.0.1|%d", role, from.Port, heir.Port))
			})
		})
		awaitScriptCall(t, member.Server, notification, "+switch-master|shop 127.0.0.1 ")
	}
}

func TestAlertsCannotBeSetOverTheNetwork(t *testing.T) {
	t.Parallel()
	harness.RedoubtOnly(t)
	c := harness.Start(t, "--enable-protected-configs", "yes").Connect()
	for _, name := range []string{"notification-script", "client-reconfig-script", "alert-webhook", "alert-mail-server", "alert-mail-to"} {
		if reply := c.Do("CONFIG", "SET", name, ""); !strings.HasSuffix(reply.Text, "can't set immutable config") {
			t.Errorf("%s: %s", name, reply)
		}
	}
}
