package steer

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"redoubt/internal/config"
	"redoubt/internal/control"
	"redoubt/internal/remote"
)

const (
	// statusTimeout is short, since a frozen node stands between us and the next address.
	statusTimeout = 3 * time.Second
	// orderTimeout outlasts a member's own wait for a decision.
	orderTimeout = 30 * time.Second
)

// Operator says which servers to ask, and where the person at the keyboard is.
type Operator struct {
	Servers []string
	remote.Access
	// AcceptsLoss stands in for the answer to a warning.
	AcceptsLoss bool

	In           *os.File
	Out, Prompts io.Writer
}

// member is a connection to a node, and the group as that node saw it then.
type member struct {
	conn    *remote.Conn
	address string
	view    control.View
}

func (m *member) close() { _ = m.conn.Close() } // every request has had its reply, or failed

// isInformed is false of a node that is cut off from the voters, or was removed.
func (m *member) isInformed() bool { return m.view.Leader != 0 && m.view.Node(m.view.Self) != nil }

// View returns the group as the best informed of the servers sees it, or a voter that it names, and that server's address.
func (o *Operator) View(ctx context.Context) (view control.View, address string, err error) {
	m, err := o.connectToVoter(ctx)
	if err != nil {
		return view, "", err
	}
	m.close()
	return m.view, m.address, nil
}

// connect tries the servers in turn. One that is not informed is chosen only if no other is.
func (o *Operator) connect(ctx context.Context) (chosen *member, err error) {
	if len(o.Servers) == 0 {
		return nil, errors.New("--server is empty")
	}
	for _, address := range o.Servers {
		if _, err := config.ParseEndpoint(address); err != nil {
			return nil, err
		}
	}
	dialer, err := o.Dialer(statusTimeout)
	if err != nil {
		return nil, err
	}
	var failures []error
	for _, address := range o.Servers {
		m, err := o.greet(ctx, dialer, address)
		switch {
		case err != nil:
			failures = append(failures, fmt.Errorf("%s: %s", address, explain(err)))
		case chosen == nil:
			chosen = m
		case m.isInformed() || chosen.view.Group == "" && m.view.Group != "":
			chosen.close()
			chosen = m
		default:
			m.close()
		}
		if chosen != nil && chosen.isInformed() {
			break
		}
	}
	if chosen == nil {
		return nil, errors.Join(failures...)
	}
	return chosen, nil
}

func (o *Operator) greet(ctx context.Context, dialer remote.Dialer, address string) (*member, error) {
	conn, err := dialer.Dial(ctx, address)
	if err != nil {
		return nil, err
	}
	m := &member{conn: conn, address: address}
	if err = conn.Authenticate(o.User, o.Secret()); err == nil {
		err = m.readView()
	}
	if err != nil {
		m.close()
		return nil, err
	}
	return m, nil
}

func (m *member) readView() error {
	encoded, err := m.conn.Do("GROUP", "STATUS")
	if err != nil {
		return err
	}
	var view control.View
	if err := json.Unmarshal([]byte(encoded), &view); err != nil {
		return err
	}
	if slices.ContainsFunc(view.Nodes, func(n control.NodeView) bool { return n.Shard < 0 || n.Shard >= len(view.Shards) }) {
		return errors.New("its status names a shard that does not exist")
	}
	m.view = view
	return nil
}

// order sends GROUP with these arguments. After any error but a refusal, they may or may not have been carried out.
func (m *member) order(args ...string) (reply string, err error) {
	defer func(usual func() time.Duration) { m.conn.Timeout = usual }(m.conn.Timeout)
	m.conn.Timeout = func() time.Duration { return orderTimeout }
	return m.conn.Do(append([]string{"GROUP"}, args...)...)
}

func isRefusal(err error) bool {
	_, is := errors.AsType[remote.Error](err)
	return is
}

// explain words a failure for someone who typed flags rather than commands.
func explain(err error) string {
	text := Printable(err.Error())
	switch {
	case strings.HasPrefix(text, "NOAUTH"):
		return "it needs a password: set REDISCLI_AUTH, or use --password"
	case strings.HasPrefix(text, "ERR unknown command"):
		return "this server is not in a group: it has no GROUP command"
	case errors.Is(err, io.EOF):
		return "it closed the connection"
	}
	return strings.TrimPrefix(text, "ERR ")
}
