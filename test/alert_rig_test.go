package test

import (
	"crypto/tls"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"mime/quotedprintable"
	"net"
	"net/http"
	"net/http/httptest"
	"net/textproto"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"redoubt/test/harness"
)

// alertInbox is the lines that have reached a webhook or a mail server.
type alertInbox struct {
	mu    sync.Mutex
	lines []string
}

func (b *alertInbox) add(text string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.lines = append(b.lines, strings.Split(text, "\n")...)
}

// count counts the lines that have all of the parts.
func (b *alertInbox) count(parts ...string) int {
	b.mu.Lock()
	defer b.mu.Unlock()
	return len(slices.DeleteFunc(slices.Clone(b.lines), func(line string) bool {
		return slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(line, part) })
	}))
}

func (b *alertInbox) await(t *testing.T, parts ...string) {
	t.Helper()
	harness.Eventually(t, fmt.Sprintf("an alert with %q", parts), func() bool { return b.count(parts...) > 0 })
}

// startWebhook keeps the text of each post. One that hangs never answers.
func startWebhook(t *testing.T, hangs bool) (inbox *alertInbox, url string) {
	inbox = new(alertInbox)
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		var post struct{ Text string }
		if body, _ := io.ReadAll(r.Body); r.Method == http.MethodPost && json.Unmarshal(body, &post) == nil {
			inbox.add(post.Text)
		}
		if hangs {
			select {
			case <-r.Context().Done():
			case <-t.Context().Done():
			}
		}
	}))
	t.Cleanup(server.Close)
	return inbox, server.URL + "/hidden-token"
}

// startMailServer keeps each command, login and mail. Its security is as that of alert-mail-security.
func startMailServer(t *testing.T, security string, certificates ...tls.Certificate) (inbox *alertInbox, flags []string) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	harness.Check(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	inbox = new(alertInbox)
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go inbox.serveSMTP(conn, security, &tls.Config{Certificates: certificates})
		}
	}()
	return inbox, []string{
		"--alert-mail-server", fmt.Sprint("localhost:", listener.Addr().(*net.TCPAddr).Port), "--alert-mail-security", security,
		"--alert-mail-from", "redoubt@shop.example", "--alert-mail-to", "ops@shop.example", "--alert-mail-user", "ann", "--alert-mail-password", "hidden-word",
	}
}

func (b *alertInbox) serveSMTP(conn net.Conn, security string, secure *tls.Config) {
	defer conn.Close() //nolint:errcheck // the inbox shows what has come
	peer := textproto.NewConn(conn)
	if security == "tls" {
		peer = textproto.NewConn(tls.Server(conn, secure))
	}
	for reply := "220 localhost"; peer.PrintfLine("%s", reply) == nil; {
		line, err := peer.ReadLine()
		if err != nil {
			return
		}
		b.add(line)
		switch verb, _, _ := strings.Cut(line, " "); {
		case verb == "EHLO" && security == "starttls":
			reply = "250-localhost\r\n250 STARTTLS"
		case verb == "EHLO":
			reply = "250-localhost\r\n250 AUTH PLAIN"
		case verb == "STARTTLS":
			_ = peer.PrintfLine("220 go on")
			peer, security, reply = textproto.NewConn(tls.Server(conn, secure)), "tls", "250-localhost\r\n250 AUTH PLAIN"
			_, _ = peer.ReadLine() // EHLO again
		case verb == "AUTH":
			login, _ := base64.StdEncoding.DecodeString(strings.TrimPrefix(line, "AUTH PLAIN "))
			b.add(fmt.Sprintf("login %q under %s", login, security))
			reply = "235 welcome"
		case verb == "DATA":
			_ = peer.PrintfLine("354 go on")
			letter, _ := peer.ReadDotBytes()
			head, body, _ := strings.Cut(string(letter), "\n\n")
			text, _ := io.ReadAll(quotedprintable.NewReader(strings.NewReader(body)))
			b.add(head + "\n" + string(text))
			reply = "250 taken"
		case verb == "QUIT":
			reply = "221 bye"
		default:
			reply = "250 fine"
		}
	}
}

// writeAlertScripts returns two scripts that each add a line with their arguments to a file in dir, and then do the rest.
func writeAlertScripts(t *testing.T, rest string) (notification, reconfig string) {
	folder := t.TempDir()
	syscall.ForkLock.RLock() // a child that had a script open for writing would keep it from being run
	defer syscall.ForkLock.RUnlock()
	for _, name := range []string{"notified", "reconfigured"} {
		harness.Check(t, os.WriteFile(filepath.Join(folder, name), []byte("#!/bin/sh\nIFS='|'\necho \"$*\" >>"+name+"\n"+rest), 0o700))
	}
	return filepath.Join(folder, "notified"), filepath.Join(folder, "reconfigured")
}

func scriptCalls(server *harness.Server, script string) []string {
	calls, _ := os.ReadFile(filepath.Join(server.Dir, filepath.Base(script))) // or else it has not run
	return strings.Split(string(calls), "\n")
}

// awaitScriptCall returns the first call of a script that starts as given.
func awaitScriptCall(t *testing.T, server *harness.Server, script, start string) (call string) {
	t.Helper()
	harness.Eventually(t, fmt.Sprintf("%s to be run with %q", filepath.Base(script), start), func() bool {
		return slices.ContainsFunc(scriptCalls(server, script), func(each string) bool { call = each; return strings.HasPrefix(call, start) })
	})
	return call
}
