package backup

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"redoubt/internal/remote"
	"redoubt/internal/store"
)

const (
	readStepBytes     = 64 << 10
	keepAliveInterval = time.Second
)

// Remote is a Redoubt, Redis or Valkey, which is asked as a replica would ask.
// Its stream has no times, so a piece has that of its arrival.
type Remote struct {
	Dialer         remote.Dialer
	Address        string
	User, Password string
	// SnapshotOnly spares the server from keeping a log that will not be read.
	SnapshotOnly bool
}

// sync returns the words of the reply to PSYNC.
func (r Remote) sync(ctx context.Context, id string, nextOffset int64) (s *remoteStream, reply []string, err error) {
	conn, err := r.Dialer.Dial(ctx, r.Address)
	if err != nil {
		return nil, nil, err
	}
	s = &remoteStream{conn: conn, flowing: make(chan struct{})}
	s.ctx, s.cancel = context.WithCancel(ctx)
	context.AfterFunc(s.ctx, func() { _ = conn.Close() })
	if err = conn.Authenticate(r.User, r.Password); err == nil {
		_, err = conn.Do("REPLCONF", "capa", "eof", "capa", "psync2", "capa", "backup")
	}
	if err == nil && r.SnapshotOnly {
		_, _ = conn.Do("REPLCONF", "rdb-only", "1") // servers before Redis 6.2 do without
	}
	var line string
	if err == nil {
		line, err = conn.Do("PSYNC", id, strconv.FormatInt(nextOffset, 10))
	}
	if err != nil {
		s.Close()
		return nil, nil, fmt.Errorf("%s: %w", r.Address, err)
	}
	return s, strings.Split(line, " "), nil
}

// Snapshot implements Source.
func (r Remote) Snapshot(ctx context.Context) (Snapshot, Stream, error) {
	s, reply, err := r.sync(ctx, "?", -1)
	if err != nil {
		return nil, nil, err
	}
	offset, err := strconv.ParseUint(reply[len(reply)-1], 10, 59) // what a name's 18 digits hold
	if err != nil || len(reply) != 3 || reply[0] != "FULLRESYNC" || !store.IsID(reply[1]) {
		s.Close()
		return nil, nil, fmt.Errorf("%s answered PSYNC with %.100q", r.Address, strings.Join(reply, " "))
	}
	s.begin(reply[1], int64(offset))
	return &remoteSnapshot{stream: s}, s, nil
}

// Follow implements Source.
func (r Remote) Follow(ctx context.Context, after store.Origin) (Stream, error) {
	s, reply, err := r.sync(ctx, after.ID, after.Offset+1)
	if err != nil {
		return nil, err
	}
	if reply[0] != "CONTINUE" {
		s.Close()
		return nil, ErrCannotContinue
	}
	if len(reply) > 1 && store.IsID(reply[1]) {
		after.ID = reply[1]
	}
	s.begin(after.ID, after.Offset)
	s.flow()
	return s, nil
}

type remoteSnapshot struct {
	stream *remoteStream
	body   io.Reader
}

func (r *remoteSnapshot) Read(buffer []byte) (n int, err error) {
	if r.body == nil {
		if r.body, _, err = r.stream.conn.Snapshot(); err != nil {
			return 0, fmt.Errorf("waiting for it: %w", err)
		}
	}
	if n, err = r.body.Read(buffer); errors.Is(err, io.EOF) {
		r.stream.flow()
	}
	return n, err
}

func (*remoteSnapshot) Close() {}

type remoteStream struct {
	conn    *remote.Conn
	ctx     context.Context
	cancel  context.CancelFunc
	start   store.Origin
	flowing chan struct{} // closed once the snapshot is out of the way

	splitter Splitter
	input    []byte // from offset on

	mu     sync.Mutex
	offset int64
	readAt time.Time
}

func (s *remoteStream) begin(id string, offset int64) {
	s.start, s.offset = store.Origin{ID: strings.ToLower(id), Offset: offset}, offset
}

// flow keeps the server from timing out. It acknowledges offset 0, so that WAIT never takes a backup for a replica.
func (s *remoteStream) flow() {
	close(s.flowing)
	go func() {
		for s.conn.Send("REPLCONF", "ACK", "0") == nil {
			select {
			case <-time.After(keepAliveInterval):
			case <-s.ctx.Done():
			}
		}
	}()
}

func (s *remoteStream) Next() (store.Piece, error) {
	select {
	case <-s.flowing:
	case <-s.ctx.Done():
		return store.Piece{}, s.ctx.Err()
	}
	for {
		if len(s.input) == cap(s.input) {
			s.input = slices.Grow(s.input, readStepBytes)
		}
		n, err := s.conn.Read(s.input[len(s.input):cap(s.input)])
		s.input = s.input[:len(s.input)+n]
		wholeBytes := 0
		if err == nil {
			wholeBytes, err = s.splitter.Whole(s.input)
		}
		if err != nil {
			return store.Piece{}, fmt.Errorf("the stream from %s broke after offset %d: %w", s.conn.RemoteAddr(), s.offset, err)
		}
		if wholeBytes > 0 {
			return s.cut(wholeBytes), nil
		}
	}
}

func (s *remoteStream) cut(sizeBytes int) store.Piece {
	s.mu.Lock()
	defer s.mu.Unlock()
	piece := store.Piece{Offset: s.offset, Time: time.Now(), Bytes: s.input[:sizeBytes]}
	s.input, s.offset, s.readAt = s.input[sizeBytes:], s.offset+int64(sizeBytes), piece.Time
	return piece
}

func (s *remoteStream) Horizon() (int64, time.Time) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.offset, s.readAt
}

func (s *remoteStream) Start() store.Origin { return s.start }
func (s *remoteStream) HeldBytes() int64    { return 0 }
func (s *remoteStream) Close()              { s.cancel() }
