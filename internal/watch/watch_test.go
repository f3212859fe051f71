package watch

import (
	"context"
	"encoding/json"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"redoubt/internal/config"
	"redoubt/internal/remote"
)

func TestChoiceOfAnHeir(t *testing.T) {
	now := time.Now()
	at := func(port int) config.Endpoint { return config.Endpoint{Host: "127.0.0.1", Port: port} }
	for name, spoil := range map[string]func(loser, winner *server){
		"priority before offset": func(l, w *server) { w.report.priority, l.report.offset = 1, 9 },
		"offset before ID":       func(_, w *server) { w.report.offset = 9 },
		"ID":                     func(_, w *server) { w.report.runID = "0" },
		"priority 0":             func(l, _ *server) { l.report.priority = 0 },
		"down":                   func(l, _ *server) { l.downSince = now },
		"an old report":          func(l, _ *server) { l.report.at = now.Add(-time.Hour) },
		"long unlinked":          func(l, _ *server) { l.report.unlinkedFor = time.Minute },
		"never linked":           func(l, _ *server) { l.report.unlinkedFor, l.report.priority = -time.Second, 1 },
		"a returned primary":     func(l, _ *server) { l.report.isReplica, l.report.offset = false, 9 },
		"the primary's twin":     func(l, _ *server) { l.report.runID = "1" },
		"a stranger's replica":   func(l, _ *server) { l.report.primary, l.report.isLinked, l.report.offset = at(9), true, 9 },
		"has missed a switch":    func(l, _ *server) { l.isOwed, l.report.offset = true, 9 },
		"has refused":            func(l, _ *server) { l.refusedAt = now },
		"is followed already":    func(l, w *server) { w.report.isReplica, l.report.primary, l.report.priority = false, w.address, 1 },
	} {
		s := &set{options: config.WatchOptions{DownAfter: time.Second, FailoverTimeout: time.Minute}, primary: &server{address: at(1), report: report{runID: "1"}}}
		for i, id := range []string{"a", "b"} {
			s.replicas = append(s.replicas, &server{address: at(2 + i), report: report{at: now, runID: id, isReplica: true, primary: at(1), priority: 100}})
		}
		w, since := &Watcher{now: now}, now.Add(-time.Second)
		if w.chooseHeir(s, since, "") != s.replicas[0] {
			t.Fatal("the first does not win a tie")
		}
		if spoil(s.replicas[0], s.replicas[1]); w.chooseHeir(s, since, "") != s.replicas[1] {
			t.Errorf("%s: the wrong one is chosen", name)
		}
	}
}

func TestSilenceAfterAPongCountsFromThePong(t *testing.T) {
	ours, theirs := net.Pipe()
	go func() {
		_, _ = theirs.Read(make([]byte, 64))
		_, _ = io.WriteString(theirs, "+PONG\r\n")
		_ = theirs.Close()
	}()
	v := new(server)
	p := &prober{Watcher: new(Watcher), set: &set{primary: v, options: config.WatchOptions{DownAfter: time.Minute}}, server: v}
	p.link = &link{ctx: t.Context(), dial: func(context.Context) (*remote.Conn, error) {
		if !v.answeredAt.IsZero() {
			return nil, os.ErrDeadlineExceeded
		}
		return remote.Wrap(ours, func() time.Duration { return time.Minute }), nil
	}}
	if p.probe(); v.answeredAt.IsZero() || !v.waitingSince.Equal(v.answeredAt) {
		t.Errorf("it answered at %v, and is awaited since %v", v.answeredAt, v.waitingSince)
	}
}

func TestHellosGoOnlyToFellowsOfTheSameServers(t *testing.T) {
	ours, theirs := config.Endpoint{Host: "10.0.0.1", Port: 1}, config.Endpoint{Host: "10.0.0.2", Port: 1}
	w := &Watcher{sets: map[string]*set{"m": {name: "m", epoch: 2, primary: &server{address: ours}}}}
	for _, o := range []opinion{{Primary: theirs, Epoch: 1, Sentinels: 1}, {Primary: ours, Epoch: 2, Sentinels: 1}} {
		if hellos := w.hellosFor(&testimony{Opinions: map[string]opinion{"m": o, "other": o}}); hellos != nil {
			t.Errorf("one that thinks %v is sent %v", o, hellos)
		}
	}
}

func TestMergeLetsAnEditWin(t *testing.T) {
	watched := func(name string, port int, quorum string) *config.Watched {
		return &config.Watched{Name: name, Primary: config.Endpoint{Host: "a", Port: port}, Options: config.WatchTexts{"quorum": quorum}}
	}
	for name, c := range map[string]struct {
		filed, current, file, want *config.Watched
	}{
		"unedited":             {watched("m", 1, "2"), watched("m", 2, "3"), watched("m", 1, "2"), watched("m", 2, "3")},
		"an option is edited":  {watched("m", 1, "2"), watched("m", 2, "3"), watched("m", 1, "4"), watched("m", 2, "4")},
		"the address is":       {watched("m", 1, "2"), watched("m", 2, "3"), watched("m", 5, "2"), watched("m", 5, "2")},
		"taken from the file":  {watched("m", 1, "2"), watched("m", 2, "3"), nil, nil},
		"removed by a command": {watched("m", 1, "2"), nil, watched("m", 1, "4"), nil},
		"added by a command":   {nil, watched("m", 2, "3"), nil, watched("m", 2, "3")},
	} {
		var file []config.Watched
		if c.file != nil {
			file = append(file, *c.file)
		}
		merged := append(merge([]storedSet{{Filed: c.filed, Current: c.current}}, file), storedSet{})
		got, _ := json.Marshal(merged[0].Current)
		if want, _ := json.Marshal(c.want); string(got) != string(want) {
			t.Errorf("%s: got %s, want %s", name, got, want)
		}
	}
}

func FuzzWhatServersSay(f *testing.F) {
	f.Add("::1,26379," + strings.Repeat("a", 40) + ",7,m,host,6379,7")
	f.Add("role:master\r\nslave0:ip=10.0.0.1,port=1,state=online\r\nslave1:ip=a b,port=0\r\n")
	f.Add("role:slave\r\nmaster_host:h\r\nmaster_port:99999\r\nmaster_link_down_since_seconds:-1\r\n")
	f.Fuzz(func(t *testing.T, text string) {
		r := readReport(remote.ParseInfo(text))
		addresses := r.replicas
		if h, ok := parseHello(text); ok {
			if again, _ := parseHello(h.String()); again != h {
				t.Errorf("%v is read back as %v", h, again)
			}
			addresses = append(addresses, h.from.Endpoint, h.primary)
		}
		for _, address := range addresses {
			if again, err := config.ParseEndpoint(address.String()); err != nil || again != address {
				t.Errorf("%q is no address", address)
			}
		}
	})
}

func FuzzState(f *testing.F) {
	f.Add(`{"format":1,"id":"` + strings.Repeat("a", 40) + `","sets":[{"filed":{"name":"m","primary":{"Host":"a","Port":1}},"current":{"name":"m","primary":{"Host":"a","Port":2},"options":{}}},{"filed":{}}]}`)
	path := filepath.Join(f.TempDir(), stateFile)
	f.Fuzz(func(t *testing.T, text string) {
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		stored, err := readState(path)
		file := []config.Watched{{Name: "m", Primary: config.Endpoint{Host: "a", Port: 1}, Options: config.WatchTexts{"quorum": "2"}}}
		if err == nil && merge(stored.Sets, file)[0].name() != "m" {
			t.Error("the file's primary is lost")
		}
	})
}
