package store

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"redoubt/internal/rdb"
)

// model is a Dataset that is only the list of its writes, each as "db:value".
// So what is lost, repeated, reordered or put in the wrong database all shows.
type model struct {
	mu       sync.Mutex
	entries  []string
	replayDB string
	changes  atomic.Int64

	// These stand for commands that run during a snapshot.
	beforePin, afterPin func(ctx context.Context)
}

const (
	snapshotEnd   = "end"
	endWithOrigin = "end %s %d db%s"
)

func command(name, argument string) string {
	return fmt.Sprintf("*2\r\n$%d\r\n%s\r\n$%d\r\n%s\r\n", len(name), name, len(argument), argument)
}

func (m *model) list() []string {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clone(m.entries)
}

func (m *model) Changes() int64 { return m.changes.Load() }

func (m *model) add(entries ...string) {
	m.entries = append(m.entries, entries...)
	m.changes.Add(int64(len(entries)))
}

func (m *model) WriteSnapshot(ctx context.Context, w io.Writer, _ rdb.Dialect, pin func() Origin) error {
	m.mu.Lock()
	beforePin, afterPin := m.beforePin, m.afterPin
	m.mu.Unlock()
	if beforePin != nil {
		beforePin(ctx)
	}
	m.mu.Lock()
	origin := pin()
	lines := append(slices.Clone(m.entries), snapshotEnd)
	if origin.ID != "" {
		lines[len(lines)-1] = fmt.Sprintf(endWithOrigin, origin.ID, origin.Offset, m.replayDB)
	}
	m.mu.Unlock()
	if afterPin != nil {
		afterPin(ctx)
	}
	_, err := io.WriteString(w, strings.Join(lines, "\n"))
	return errors.Join(err, ctx.Err())
}

func (m *model) duringSnapshots(beforePin, afterPin func(context.Context)) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.beforePin, m.afterPin = beforePin, afterPin
}

func (m *model) WriteShown(ctx context.Context, w io.Writer, dialect rdb.Dialect, pin func() Origin) error {
	return m.WriteSnapshot(ctx, w, dialect, pin)
}

func (m *model) LoadSnapshot(r io.Reader) (origin Origin, err error) {
	text, err := io.ReadAll(r)
	if err != nil {
		return origin, err
	}
	lines := strings.Split(string(text), "\n")
	if !strings.HasPrefix(lines[len(lines)-1], snapshotEnd) {
		return origin, errors.New("the snapshot is not whole")
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.add(lines[:len(lines)-1]...)
	m.replayDB = "none"
	_, _ = fmt.Sscanf(lines[len(lines)-1], endWithOrigin, &origin.ID, &origin.Offset, &m.replayDB)
	return origin, nil
}

func (m *model) Replay(commands []byte) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	const linesPerCommand = 5
	for lines := range slices.Chunk(strings.Fields(string(commands)), linesPerCommand) {
		switch {
		case len(lines) < linesPerCommand || lines[3] != fmt.Sprint("$", len(lines[4])):
			return fmt.Errorf("%q is not a whole command", lines)
		case lines[2] == "SELECT":
			m.replayDB = lines[4]
		default:
			m.add(m.replayDB + ":" + lines[4])
		}
	}
	return nil
}
