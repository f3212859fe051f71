package test

import (
	"fmt"
	"net"
	"os"
	"slices"
	"testing"
	"time"

	"redoubt/test/harness"
)

func TestSystemdIsToldOfReadiness(t *testing.T) {
	t.Parallel()
	for i, server := range []*harness.Server{newStockSentinel(t, "").Server, harness.Subject(t).New(t)} {
		socket := fmt.Sprintf("@redoubt-test-%d-%d", os.Getpid(), i)
		systemd, err := net.ListenPacket("unixgram", socket)
		harness.Check(t, err)
		harness.Check(t, systemd.SetDeadline(time.Now().Add(harness.Patience)))
		server.Program = slices.Concat([]string{"env", "NOTIFY_SOCKET=" + socket}, server.Program)
		server.Flags = []string{"--supervised", "systemd", "--daemonize", "yes"}
		server.Launch()
		notice := make([]byte, 64)
		n, _, err := systemd.ReadFrom(notice)
		harness.Check(t, systemd.Close())
		if string(notice[:n]) != "READY=1\n" || !server.Serving() || !server.Running() {
			t.Errorf("%v has sent %q (%v); it must then serve, in the foreground", server.Program, notice[:n], err)
		}
	}
}
