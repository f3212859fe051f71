package engine

import (
	"strings"
	"testing"

	"redoubt/internal/vfs/memfs"
	"redoubt/test/harness"
)

func TestClientsAreToldToWaitWhileTheDataLoads(t *testing.T) {
	before := start(t, setup{})
	before.connect().Must("SET", "key", "kept")
	before.stop()

	// Opening the store reads files too, but only loading reads the snapshot.
	gate := make(chan struct{})
	before.disk.Inject(func(_ memfs.Op, path string) error {
		if strings.Contains(path, "snapshot") {
			select {
			case <-gate:
			case <-t.Context().Done():
			}
		}
		return nil
	})
	r := launch(t, setup{disk: before.disk})
	c := r.connect()
	c.Expect("-"+errLoading.Error(), "GET", "key")
	c.Expect("-"+errLoading.Error(), "SET", "key", "lost")
	c.Expect(`"hello"`, "ECHO", "hello")
	close(gate)
	r.awaitLoaded()
	c.Expect(`"kept"`, "GET", "key")
}

func TestProtectedMode(t *testing.T) {
	const stranger = "192.0.2.1"
	for _, test := range []struct{ flags, peer, want string }{
		{"", stranger, "-DENIED"},
		{"", "2001:db8::1", "-DENIED"},
		{"", "127.0.0.2", "+OK"},
		{"", "::1", "+OK"},
		{"--protected-mode no", stranger, "+OK"},
		{"--requirepass secret", stranger, "-NOAUTH"},
	} {
		t.Run(test.peer+test.flags, func(t *testing.T) {
			r := start(t, setup{flags: strings.Fields(test.flags), portable: true})
			c := r.connectFrom(test.peer)
			if got := c.Do("SET", "key", "value").String(); !strings.HasPrefix(got, test.want) {
				t.Fatalf("got %s, want %s", got, test.want)
			}
			if test.want == "-DENIED" {
				c.ExpectClosed()
				r.connect().Expect(":0", "DBSIZE")
			}
		})
	}
}

func (r *rig) awaitLoaded() {
	r.t.Helper()
	harness.Eventually(r.t, "the data to load", func() bool { return !r.Loading() })
}
