package alert

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
)

func TestTextStaysTextInATemplate(t *testing.T) {
	m := compose("g", "n", []item{{Kind: kindProblem, Text: "a\",\"x\":\"\\ <!channel> {{node}}\r\nBcc: b"}})
	var body map[string]string
	check(t, json.Unmarshal(webhook{Template: `{"text": "{{text}}", "all": "{{kind}} {{group}} {{node}} {{subject}}"}`}.body(m), &body))
	want := map[string]string{
		"text": "Redoubt g, as seen from n\n0001-01-01 00:00:00 UTC problem: " + `a","x":"\ ‹!channel> {{node}}  Bcc: b`,
		"all":  `problem g n Redoubt g: problem: a","x":"\ ‹!channel> {{node}}  Bcc`,
	}
	if fmt.Sprint(body) != fmt.Sprint(want) {
		t.Errorf("the body is %q", body)
	}
}

func TestALongMessageKeepsTheWorstNews(t *testing.T) {
	m := compose("g", "n", append(slices.Repeat([]item{{Kind: kindProblem, Text: strings.Repeat("长", 5000)}}, 100), item{Kind: kindAlert, Text: "lost"}))
	if len(m.Text) > 2048 || m.Subject != "Redoubt g: alert: lost" || !strings.HasSuffix(m.Text, "\nand 99 more; see redoubt status") {
		t.Errorf("the message is %q, %q", m.Subject, m.Text)
	}
}

func TestAWebhooksFailuresDoNotShowItsURL(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/moved":
			http.Redirect(w, r, "/fine", http.StatusTemporaryRedirect)
		case "/missing":
			http.Error(w, r.URL.String(), http.StatusNotFound)
		case "/wechat":
			_, _ = fmt.Fprint(w, `{"errcode":93000,"errmsg":"invalid webhook url"}`)
		case "/cut":
			panic(http.ErrAbortHandler)
		}
	}))
	defer server.Close()
	for path, want := range map[string]string{
		"/fine": "<nil>", "/moved": "the answer is 307 Temporary Redirect", "/missing": "the answer is 404 Not Found",
		"/wechat": "the answer has errcode 93000", "/cut": "EOF",
	} {
		if err := (webhook{URL: server.URL + path + "?key=hidden"}).send(t.Context(), new(message)); fmt.Sprint(err) != want {
			t.Errorf("%s: %v", path, err)
		}
	}
}
