package backup

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"redoubt/internal/store"
)

var errOutage = errors.New("the storage is down")

// memoryBucket calls fault before each change. It says whether the change lands, and what the caller is told.
type memoryBucket struct {
	mu      sync.Mutex
	objects map[string][]byte
	fault   func(name string) (lands bool, err error)
}

func (m *memoryBucket) setFault(fault func(name string) (lands bool, err error)) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.fault = fault
}

func down(string) (bool, error) { return false, errOutage }

func (m *memoryBucket) change(name string, apply func()) (err error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	lands := true
	if m.fault != nil {
		lands, err = m.fault(name)
	}
	if lands {
		apply()
	}
	return err
}

func (m *memoryBucket) Put(_ context.Context, name string, data []byte) error {
	return m.change(name, func() { m.objects[name] = bytes.Clone(data) })
}

func (m *memoryBucket) Delete(_ context.Context, name string) error {
	return m.change(name, func() { delete(m.objects, name) })
}

func (m *memoryBucket) Open(_ context.Context, name string) (io.ReadCloser, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if data, ok := m.objects[name]; ok {
		return io.NopCloser(bytes.NewReader(data)), nil
	}
	return nil, fs.ErrNotExist
}

func (m *memoryBucket) names(prefix string) []string {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.DeleteFunc(slices.Sorted(maps.Keys(m.objects)), func(name string) bool { return !strings.HasPrefix(name, prefix) })
}

func (m *memoryBucket) Folders(_ context.Context, prefix string) (folders []string, _ error) {
	for _, name := range m.names(prefix) {
		folder, _, _ := strings.Cut(name, "/")
		folders = append(folders, folder)
	}
	return slices.Compact(folders), nil
}

func (m *memoryBucket) List(_ context.Context, folder string) (names []string, _ error) {
	for _, name := range m.names(folder + "/") {
		names = append(names, strings.TrimPrefix(name, folder+"/"))
	}
	return names, nil
}

func (m *memoryBucket) String() string { return "memory" }

// modelServer's data is all the bytes of its log, so a snapshot and the log after it add up to the data.
type modelServer struct {
	mu      sync.Mutex
	id      string
	log     []store.Piece
	written chan struct{}
	isOff   bool // its log is, so that what is unread takes memory
	streams int
}

func newModelServer() *modelServer {
	return &modelServer{id: store.NewID(), written: make(chan struct{})}
}

func (s *modelServer) end() int64 {
	if len(s.log) == 0 {
		return 0
	}
	last := s.log[len(s.log)-1]
	return last.Offset + int64(len(last.Bytes))
}

func (s *modelServer) write(data []byte) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.log = append(s.log, store.Piece{Offset: s.end(), Time: time.Now(), Bytes: data})
	close(s.written)
	s.written = make(chan struct{})
}

func (s *modelServer) dataAt(at time.Time) (data []byte) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, piece := range s.log {
		if !piece.Time.After(at) {
			data = append(data, piece.Bytes...)
		}
	}
	return data
}

type modelSnapshot struct{ io.Reader }

func (modelSnapshot) Close() {}

func (s *modelServer) Snapshot(ctx context.Context) (Snapshot, Stream, error) {
	data := s.dataAt(time.Now())
	stream, err := s.Follow(ctx, store.Origin{ID: s.id, Offset: int64(len(data))})
	return modelSnapshot{bytes.NewReader(data)}, stream, err
}

func (s *modelServer) Follow(ctx context.Context, after store.Origin) (Stream, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if after.ID != s.id || after.Offset > s.end() {
		return nil, ErrCannotContinue
	}
	s.streams++
	return &modelStream{s, ctx, after, after.Offset}, nil
}

type modelStream struct {
	*modelServer
	ctx    context.Context
	start  store.Origin
	offset int64
}

func (s *modelStream) Start() store.Origin { return s.start }

func (s *modelStream) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.streams--
}

func (s *modelStream) Horizon() (int64, time.Time) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.end(), time.Now()
}

func (s *modelStream) HeldBytes() int64 {
	if end, _ := s.Horizon(); s.isOff {
		return end - s.offset
	}
	return 0
}

func (s *modelStream) Next() (store.Piece, error) {
	for {
		s.mu.Lock()
		log, written := s.log, s.written
		s.mu.Unlock()
		if at := slices.IndexFunc(log, func(piece store.Piece) bool { return piece.Offset == s.offset }); at >= 0 {
			s.offset += int64(len(log[at].Bytes))
			return log[at], nil
		}
		select {
		case <-written:
		case <-s.ctx.Done():
			return store.Piece{}, s.ctx.Err()
		}
	}
}

// rig runs in a bubble, where days pass at once.
type rig struct {
	*testing.T
	bucket   *memoryBucket
	server   *modelServer
	serverID string
	policy   Policy
	archiver *Archiver
	stop     func(time.Duration) error
}

func simulate(t *testing.T, scenario func(r *rig)) {
	synctest.Test(t, func(t *testing.T) {
		r := &rig{
			T: t, bucket: &memoryBucket{objects: map[string][]byte{}}, server: newModelServer(), serverID: ServerID("first"),
			policy: Policy{SnapshotInterval: 10 * time.Minute, LogPeriod: 5 * time.Second, Retention: 30 * time.Minute},
		}
		defer r.crash()
		scenario(r)
	})
}

func (r *rig) start() {
	policy := r.policy
	r.archiver = New(Options{Source: r.server, Bucket: r.bucket, Server: r.serverID, Policy: func() Policy { return policy }, Logger: slog.New(slog.DiscardHandler)})
	r.stop = r.archiver.Start(nil)
	synctest.Wait()
}

// crash lets nothing more reach the bucket.
func (r *rig) crash() {
	if r.stop != nil {
		r.bucket.setFault(down)
		_ = r.stop(0)
		synctest.Wait()
		r.bucket.setFault(nil)
		r.stop = nil
	}
}

func (r *rig) shutDown() {
	r.Helper()
	if err := r.stop(time.Minute); err != nil {
		r.Fatal(err)
	}
	r.stop = nil
}

// work writes so many times, and waits after each. No write is at the instant of a timer of the Archiver's.
func (r *rig) work(writes int, pause time.Duration) {
	for range writes {
		time.Sleep(time.Millisecond + time.Microsecond)
		r.server.write(fmt.Appendln(nil, time.Now().UnixMicro()))
		time.Sleep(pause)
	}
	synctest.Wait()
}

func (r *rig) backups() []*Backup {
	r.Helper()
	backups, _, err := Catalog(r.Context(), r.bucket, "")
	if err != nil {
		r.Fatal(err)
	}
	return backups
}

func restore(ctx context.Context, b *Backup, at time.Time) ([]byte, error) {
	snapshot, _, err := b.Snapshot(ctx)
	if err != nil {
		return nil, err
	}
	data, err := io.ReadAll(snapshot)
	return data, errors.Join(err, b.Gap, b.Log(ctx, func(piece store.Piece) error {
		if !piece.Time.After(at) {
			data = append(data, piece.Bytes...)
		}
		return nil
	}))
}

func (r *rig) expectRestores(b *Backup, at time.Time) {
	r.Helper()
	if got, err := restore(r.Context(), b, at); err != nil || !bytes.Equal(got, r.server.dataAt(at)) {
		r.Fatalf("%s at %v gives %d bytes for %d: %v", b.Name, at, len(got), len(r.server.dataAt(at)), err)
	}
}

// expectCovered checks every minute from a time to another.
func (r *rig) expectCovered(from, to time.Time) {
	r.Helper()
	backups := r.backups()
	for at := from; !at.After(to); at = at.Add(time.Minute) {
		i := slices.IndexFunc(backups, func(b *Backup) bool {
			return b.Server == r.serverID && !at.Before(b.From().Time) && !at.After(b.To().Time)
		})
		if i < 0 {
			r.Fatalf("no backup covers %v", at)
		}
		r.expectRestores(backups[i], at)
	}
}
