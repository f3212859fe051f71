package health

import (
	"context"
	"net"
	"net/http"
	"net/netip"
	"slices"
	"strings"
	"time"

	"redoubt/internal/config"
)

const (
	// stateHeader is what HAProxy's "http-check send-state" adds: UP 2/3; address=10.0.0.1; port=6379; name=...
	stateHeader    = "X-Haproxy-Server-State"
	resolveTimeout = time.Second
)

// Servers are those of a watched primary that a sentinel can vouch for.
type Servers struct{ Primaries, Replicas []config.Endpoint }

// HandleWatched adds /primary/NAME and /replica/NAME, which tell of a stock server that the request names.
func HandleWatched(mux *http.ServeMux, serversOf func(name string) Servers) {
	handle(mux, "/primary/{name}", isAmong(primary, func(name string) []config.Endpoint { return serversOf(name).Primaries }))
	handle(mux, "/replica/{name}", isAmong(replica, func(name string) []config.Endpoint { return serversOf(name).Replicas }))
}

func isAmong(role string, serversOf func(name string) []config.Endpoint) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		asked, err := config.ParseEndpoint(addressIn(r))
		if err != nil { // were it to pass whenever there is a primary, a balancer would send writes to every server
			http.Error(w, "name the server with ?address=HOST:PORT, or with HAProxy's http-check send-state", http.StatusBadRequest)
			return
		}
		ctx, cancel := context.WithTimeout(r.Context(), resolveTimeout)
		defer cancel()
		answer(w, slices.ContainsFunc(serversOf(r.PathValue("name")), func(known config.Endpoint) bool { return isAt(ctx, known, asked) }), role)
	}
}

func addressIn(r *http.Request) string {
	if query := r.URL.Query(); query.Has("address") {
		return query.Get("address")
	}
	state := make(map[string]string)
	for field := range strings.SplitSeq(r.Header.Get(stateHeader), ";") {
		name, value, _ := strings.Cut(strings.TrimSpace(field), "=")
		state[name] = value
	}
	return net.JoinHostPort(state["address"], state["port"])
}

// isAt resolves the name of a known server, since HAProxy gives an IP address; but never a name from a request.
func isAt(ctx context.Context, known, asked config.Endpoint) bool {
	if known.Port != asked.Port {
		return false
	}
	wanted, err := netip.ParseAddr(asked.Host)
	if err != nil {
		return strings.EqualFold(known.Host, asked.Host)
	}
	addresses, _ := net.DefaultResolver.LookupNetIP(ctx, "ip", known.Host) // a server without an address is at none
	return slices.ContainsFunc(addresses, func(address netip.Addr) bool { return address.Unmap() == wanted.Unmap() })
}
