package node

import (
	"net"
	"os"

	"redoubt/internal/config"
)

// supervisor returns the socket on which systemd waits for the process, if it does and is to be told.
func supervisor(settings *config.Config) string {
	if !settings.Supervised {
		return ""
	}
	return os.Getenv("NOTIFY_SOCKET")
}

func (n *node) tellSupervisorReady() {
	socket := supervisor(n.settings.Current())
	if socket == "" {
		return
	}
	conn, err := net.Dial("unixgram", socket)
	if err == nil {
		defer conn.Close() //nolint:errcheck // a datagram is sent or it is not
		_, err = conn.Write([]byte("READY=1\n"))
	}
	if err != nil {
		n.logger.Warn("Cannot tell systemd that the process is ready", "cause", err)
	}
}
