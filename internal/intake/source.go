package intake

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"sync/atomic"

	"redoubt/internal/config"
	"redoubt/internal/hashslot"
)

// source is a file, a server, or one shard of a cluster.
type source struct {
	name  string
	index int
	link  *link // nil for a file

	snapshot  *os.File
	stream    *spool            // if it is followed
	libraries map[string]string // code by name
	streamDB  int               // where the stream starts

	// These are for the progress report and the cut-over.
	snapshotBytes atomic.Int64
	applied       atomic.Int64           // the offset in the stream up to which the target has acknowledged
	lastWrite     atomic.Pointer[string] // the latest command that expiry cannot have caused, until it is taken
}

// findSources takes a name for a file if there is one. A cluster counts once, however many of its nodes are named.
func findSources(ctx context.Context, d door, names []string) (sources []*source, err error) {
	for _, name := range names {
		found := []*source{{name: name}}
		if _, fileErr := os.Stat(name); fileErr != nil {
			if _, err := config.ParseEndpoint(name); err != nil {
				return nil, fmt.Errorf("a source is an RDB file or a HOST:PORT: %w", fileErr)
			}
			if found, err = findServers(ctx, d, name); err != nil {
				return nil, fmt.Errorf("the source %s: %w", name, err)
			}
		}
		for _, s := range found {
			if !slices.ContainsFunc(sources, func(known *source) bool { return known.name == s.name }) {
				s.index, sources = len(sources), append(sources, s)
			}
		}
	}
	return sources, nil
}

func findServers(ctx context.Context, d door, address string) (found []*source, err error) {
	conn, err := d.open(ctx, address)
	if err != nil {
		return nil, err
	}
	defer conn.close()
	isCluster, err := conn.isInCluster()
	if err != nil {
		return nil, err
	}
	nodes := layout{{address: address, slots: hashslot.Every()}}
	if isCluster {
		if nodes, err = conn.clusterLayout(address); err != nil {
			return nil, err
		}
	}
	for _, n := range nodes.primaries() {
		found = append(found, &source{name: n.address, link: &link{door: d, isShard: isCluster, slots: n.slots, address: n.address}})
	}
	return found, nodes.expectEverySlot()
}

// openFile reads a regular file in place, and spools a pipe.
func (s *source) openFile(spoolDir string) error {
	file, err := os.Open(s.name)
	if err != nil {
		return err
	}
	if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
		s.snapshot = file
		s.snapshotBytes.Store(info.Size())
		return nil
	}
	return errors.Join(s.spoolSnapshot(file, spoolDir), file.Close())
}

// spoolSnapshot leaves the snapshot in a file, as it is to be read twice.
func (s *source) spoolSnapshot(from io.Reader, spoolDir string) (err error) {
	if s.snapshot, err = scratchFile(spoolDir); err != nil {
		return err
	}
	for err == nil {
		var n int64
		n, err = io.CopyN(s.snapshot, from, 1<<20)
		s.snapshotBytes.Add(n)
	}
	if !errors.Is(err, io.EOF) {
		return fmt.Errorf("fetching its snapshot: %w", err)
	}
	return nil
}

// expectSlot catches a key that a cluster's shard has for another.
func (s *source) expectSlot(key []byte) error {
	if s.link != nil && s.link.isShard && !s.link.slots.Has(hashslot.Of(key)) {
		return fmt.Errorf("it has the key %.100q of slot %d, which it did not serve at the start: %w", key, hashslot.Of(key), errSlotsMove)
	}
	return nil
}

func (s *source) blame(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("importing %s: %w", s.name, err)
}
