package replication

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"redoubt/internal/config"
	"redoubt/internal/remote"
)

// connect returns the primary's answer to PSYNC. The connection is closed when ctx ends.
func (m *Manager) connect(ctx context.Context, l *link) (*remote.Conn, string, error) {
	m.setLinkState(l, connecting)
	settings := m.Settings.Current()
	dialer, err := m.Dialer(settings.Replication.TLS)
	if err != nil {
		return nil, "", err
	}
	conn, err := dialer.Dial(ctx, l.primary.String())
	if err != nil {
		return nil, "", err
	}
	conn.Timeout = m.timeout
	context.AfterFunc(ctx, func() { _ = conn.Close() })
	m.setLinkState(l, handshaking)
	if err := introduce(conn, settings); err != nil {
		return nil, "", err
	}

	request := []string{"PSYNC", "?", "-1"}
	m.mu.Lock()
	if m.copied.id != "" {
		request = []string{"PSYNC", m.copied.id, strconv.FormatInt(m.copied.Offset.Load()+1, 10)}
	}
	m.mu.Unlock()
	if l.failover != nil {
		request = append(request, "FAILOVER")
	}
	reply, err := conn.Do(request...)
	if err != nil {
		return nil, "", fmt.Errorf("asking for the stream: %w", err)
	}
	return conn, reply, nil
}

func introduce(conn *remote.Conn, settings *config.Config) error {
	r := &settings.Replication
	if err := conn.Authenticate(r.User, r.Password); err != nil {
		return fmt.Errorf("authenticating with masteruser and masterauth: %w", err)
	}
	port := settings.Port
	if r.TLS {
		port = cmp.Or(settings.TLS.Port, port)
	}
	options := [][]string{
		{"listening-port", strconv.Itoa(cmp.Or(r.Announce.Port, port))},
		{"capa", "eof", "capa", "psync2"},
		{"version", "9.0.0"}, // Valkey sends hash fields' times only to a replica that says it can load them
	}
	if r.Announce.Host != "" {
		options = append(options, []string{"ip-address", r.Announce.Host})
	}
	for _, option := range options {
		_, err := conn.Do(append([]string{"REPLCONF"}, option...)...)
		refusal, isRefusal := errors.AsType[remote.Error](err)
		switch {
		case strings.HasPrefix(string(refusal), "NOAUTH"):
			return fmt.Errorf("the primary wants a password, in masterauth: %w", err)
		case err != nil && !isRefusal: // a primary need not know every option
			return err
		}
	}
	return nil
}
