package test

import (
	"fmt"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"

	"redoubt/test/harness"
)

func TestPeopleHearOfTheLossOfThePrimaryThatLedRaft(t *testing.T) {
	awaitGroupPlace(t)
	posts, url := startWebhook(t, false)
	mails, flags := startMailServer(t, "none")
	g := harness.StartGroup(t, 3, append(flags, "--alert-webhook", url, "--alert-after", "1")...)

	// A node that stalls may cause a duplicate, or another failover, so there are several tries.
	var old *harness.Member
	for try, isToldOnce := 0, false; !isToldOnce; try++ {
		if try == 5 {
			t.Fatal("no failover is told just once")
		}
		old = makeRaftsLeaderPrimary(t, g.Start())
		cause, history := ", as "+old.Addr()+" is silent", old.Status().Events
		told := func() [2]int {
			return [2]int{posts.count(" UTC failover: ", cause), mails.count(" UTC failover: ", cause)}
		}
		before := told()
		old.Kill()
		if !slices.ContainsFunc(g.PrimaryAmong(g.Others(old)).Status().Events[len(history):], func(e struct{ Kind, Text string }) bool { return strings.HasSuffix(e.Text, cause) }) {
			continue
		}
		harness.Eventually(t, "a post and a mail", func() bool { return told()[0] > before[0] && told()[1] > before[1] })
		for _, member := range g.Others(old) {
			awaitTold(t, member, "failover", cause)
		}
		isToldOnce = told() == [2]int{before[0] + 1, before[1] + 1}
	}

	last := g.Others(old)[0]
	g.Others(old)[1].Kill()
	problems := []string{old.Addr() + " is silent", "Nothing can be decided"}
	for _, problem := range problems {
		awaitTold(t, last, "problem", problem)
	}
	g.Start()
	for _, inbox := range []*alertInbox{posts, mails} {
		for _, problem := range problems {
			inbox.await(t, "problem: "+problem)
			inbox.await(t, "resolved: "+problem)
		}
	}
	if count := posts.count("as it is the first") + posts.count("failover: ", "handed over"); count > 0 {
		t.Errorf("%d planned changes are told as failovers", count)
	}
}

func makeRaftsLeaderPrimary(t *testing.T, g *harness.Group) (leader *harness.Member) {
	t.Helper()
	harness.Eventually(t, "the primary to lead Raft", func() bool {
		return slices.ContainsFunc(g.Members, func(member *harness.Member) bool {
			status := member.Status()
			if leader = member; status.Leader == status.Self {
				g.HandOverTo(member)
				status = member.Status()
			}
			return status.Leader == status.Self && status.IsPrimary()
		})
	})
	return leader
}

// awaitTold returns once a member knows that both the webhook and the mail have told of something.
func awaitTold(t *testing.T, member *harness.Member, kind, text string) {
	t.Helper()
	record := regexp.MustCompile(regexp.QuoteMeta(text) + `[^"]*":\{"kind":"` + kind)
	harness.Eventually(t, member.Addr()+" to know that people have heard "+text, func() bool {
		c := member.Connect()
		defer c.Close()
		reply, _ := c.Try("GROUP", "ALERTS", "SENT") // a change of role may close the connection
		byMail, byWebhook, _ := strings.Cut(reply.Text, `"webhook":`)
		return record.MatchString(byMail) && record.MatchString(byWebhook)
	})
}

func TestMailIsSentOnlyAsSafelyAsItIsSetUp(t *testing.T) {
	t.Parallel()
	if runtime.GOOS != "linux" {
		t.Skip("SSL_CERT_FILE is not read here")
	}
	authority, roots := harness.NewAuthority(t), filepath.Join(t.TempDir(), "roots.pem")
	writeFile(t, roots, authority.PEM)
	for _, c := range []struct {
		offered, wanted string
		signer          *harness.Authority
		failure         string
	}{
		{"starttls", "starttls", authority, ""},
		{"tls", "tls", authority, ""},
		{"none", "starttls", authority, "does not support STARTTLS"},
		{"starttls", "starttls", harness.NewAuthority(t), "unknown authority"},
	} {
		inbox, flags := startMailServer(t, c.offered, c.signer.Issue("mail").Pair)
		sentinel := newStockSentinel(t, "")
		sentinel.Program = slices.Concat([]string{"env", "SSL_CERT_FILE=" + roots}, sentinel.Program)
		sentinel.Flags = slices.Concat(flags, []string{"--alert-mail-security", c.wanted})
		reply := sentinel.Start().Connect().Do("GROUP", "ALERTS", "TEST")
		if c.failure != "" {
			if !reply.IsError() || !strings.Contains(reply.Text, c.failure) || inbox.count("AUTH") > 0 {
				t.Errorf("with a server that offers %s: %s, and %d logins", c.offered, reply, inbox.count("AUTH"))
			}
			continue
		}
		for _, line := range []string{fmt.Sprintf("login %q under tls", "\x00ann\x00hidden-word"), "RCPT TO:<ops@shop.example>", "Subject: Redoubt: test: "} {
			if reply.IsError() || inbox.count(line) != 1 {
				t.Errorf("with %s the reply is %s, and the server lacks %s", c.offered, reply, line)
			}
		}
	}
}
