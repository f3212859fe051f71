package health

import (
	"errors"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"redoubt/internal/config"
)

func expectStatus(t *testing.T, mux *http.ServeMux, request *http.Request, want int) {
	t.Helper()
	reply := httptest.NewRecorder()
	if mux.ServeHTTP(reply, request); reply.Code != want {
		t.Errorf("%s %s %v: %d, want %d", request.Method, request.URL, request.Header, reply.Code, want)
	}
}

func TestEachPathAnswersForItself(t *testing.T) {
	standings := map[string]Standing{"/health": {IsHealthy: true}, "/primary": {IsPrimary: true}, "/replica": {IsReplica: true}}
	for passing, standing := range standings {
		mux := http.NewServeMux()
		Handle(mux, func() Standing { return standing })
		for path := range standings {
			want := http.StatusServiceUnavailable
			if path == passing {
				want = http.StatusOK
			}
			for _, method := range []string{"GET", "HEAD", "OPTIONS"} {
				expectStatus(t, mux, httptest.NewRequest(method, path, nil), want)
			}
		}
		expectStatus(t, mux, httptest.NewRequest("POST", passing, nil), http.StatusMethodNotAllowed)
		expectStatus(t, mux, httptest.NewRequest("OPTIONS", "/", nil), http.StatusNotFound)
	}
}

func TestARequestNamesTheWatchedServer(t *testing.T) {
	watched := map[string]Servers{
		"shop":  {Primaries: []config.Endpoint{{Host: "10.0.0.1", Port: 6379}}, Replicas: []config.Endpoint{{Host: "fd00::2", Port: 6379}}},
		"named": {Primaries: []config.Endpoint{{Host: "localhost", Port: 6379}}},
	}
	mux := http.NewServeMux()
	HandleWatched(mux, func(name string) Servers { return watched[name] })
	for _, check := range []struct {
		target, state string
		want          int
	}{
		{"/primary/shop?address=10.0.0.1:6379", "", 200},
		{"/primary/shop?address=10.0.0.1:6380", "", 503},
		{"/primary/shop?address=10.0.0.10:6379", "", 503},
		{"/replica/shop?address=10.0.0.1:6379", "", 503},
		{"/replica/shop?address=[FD00:0::2]:6379", "", 200},
		{"/primary/other?address=10.0.0.1:6379", "", 503},
		{"/primary/named?address=LocalHost:6379", "", 200},
		{"/primary/named?address=127.0.0.1:6379", "", 200},
		{"/primary/shop", "UP 2/3; address=10.0.0.1; port=6379; name=redis/a; node=lb; weight=1/2", 200},
		{"/replica/shop", "DOWN; address=fd00::2; port=6379; name=redis/b", 200},
		{"/primary/shop", "DOWN; address=fd00::2; port=6379; name=redis/b", 503},
		{"/primary/shop?address=10.0.0.2:6379", "UP; address=10.0.0.1; port=6379", 503},
		{"/primary/shop?address=10.0.0.1", "", 400},
		{"/primary/shop", "", 400},
	} {
		request := httptest.NewRequest("GET", check.target, nil)
		request.Header.Set(stateHeader, check.state)
		expectStatus(t, mux, request, check.want)
	}
}

func TestSilentClientsGiveWayToACheck(t *testing.T) {
	const limit = 3
	mux := http.NewServeMux()
	Handle(mux, func() Standing { return Standing{IsPrimary: true} })
	server := httptest.NewUnstartedServer(nil)
	server.Config = NewServer(mux, limit, slog.New(slog.DiscardHandler))
	server.Config.ReadTimeout = 0 // so that only the limit closes anyone
	server.Start()
	t.Cleanup(server.Close)
	var clients []net.Conn
	for range limit + 1 {
		client, err := net.Dial("tcp", server.Listener.Addr().String())
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = client.Close() })
		_ = client.SetDeadline(time.Now().Add(time.Minute))
		clients = append(clients, client)
	}
	if _, err := clients[0].Read(make([]byte, 1)); !errors.Is(err, io.EOF) {
		t.Errorf("the oldest client was not closed: %v", err)
	}
	for _, client := range clients[1:] {
		_, _ = io.WriteString(client, "OPTIONS /primary HTTP/1.0\r\n\r\n")
		if reply, err := io.ReadAll(client); !strings.HasPrefix(string(reply), "HTTP/1.0 200 ") {
			t.Errorf("a later one got %q, %v", reply, err)
		}
	}
}
