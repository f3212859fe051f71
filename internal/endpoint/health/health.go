// Package health answers the checks of load balancers and orchestrators over HTTP.
//
// A check takes no password, so it shows no data; and no lock of the keyspace, so it
// answers during a load or a long script. Each answer is worked out when it is asked
// for. A flag set at each change of role would outlast a lease in a frozen process.
package health

import (
	"fmt"
	"net/http"
)

// Standing is what a process is good for at one moment.
type Standing struct {
	// IsHealthy says that it does its part, whichever that is.
	IsHealthy bool
	// IsPrimary says that writes belong here, and IsReplica that reads may come here instead.
	IsPrimary, IsReplica bool
}

// Handle adds /health, /primary and /replica.
func Handle(mux *http.ServeMux, standing func() Standing) {
	handle(mux, "/health", func(w http.ResponseWriter, _ *http.Request) { answer(w, standing().IsHealthy, "healthy") })
	handle(mux, "/primary", func(w http.ResponseWriter, _ *http.Request) { answer(w, standing().IsPrimary, primary) })
	handle(mux, "/replica", func(w http.ResponseWriter, _ *http.Request) { answer(w, standing().IsReplica, replica) })
}

const (
	primary = "the serving primary"
	replica = "a replica that is fit to be read"
)

// handle takes OPTIONS too, which is what HAProxy sends by default. GET covers HEAD.
func handle(mux *http.ServeMux, path string, check http.HandlerFunc) {
	mux.Handle("GET "+path, check)
	mux.Handle("OPTIONS "+path, check)
}

func answer(w http.ResponseWriter, is bool, what string) {
	w.Header().Set("Cache-Control", "no-store")
	if !is {
		http.Error(w, "not "+what, http.StatusServiceUnavailable)
		return
	}
	_, _ = fmt.Fprintln(w, what) // the status is the answer, and many a checker hangs up after it
}
