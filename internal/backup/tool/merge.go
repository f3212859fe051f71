package tool

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"

	"redoubt/internal/config"
	"redoubt/internal/dataset"
	"redoubt/internal/hashslot"
	"redoubt/internal/rdb"
	"redoubt/internal/script"
	"redoubt/internal/store"
	"redoubt/internal/vfs"
)

// The header comes before any shard is read, and so allows for all that one may hold.
var mergedVersion = rdb.Redis.OldestVersion(rdb.Contents{Libraries: true, Streams: true, FieldTimes: true})

// merger writes the shards of a plan as one RDB file. It has one of them in memory at a time.
type merger struct {
	*plan
	settings *config.Live
	out      Output

	file *rdb.Writer
	keys int

	libraries *script.Runtime // those in the file

	// The keys that targets have of open slots wait, as RDB, until those of the owners are known, which come first as they do for clients.
	openSlots    hashslot.Set
	ownersKeys   map[string]struct{}
	importedKeys *rdb.Writer
}

// restore writes straight to the dump, since a server refuses one that is cut short but would start empty without any.
func (p *plan) restore(ctx context.Context, dir string, out Output) error {
	settings, err := config.Load([]string{"--cluster-enabled", "yes"})
	if err != nil {
		return err
	}
	m := &merger{plan: p, settings: settings, out: out, libraries: script.New(), ownersKeys: make(map[string]struct{})}
	path := filepath.Join(dir, settings.Current().DBFilename)
	if err := vfs.WriteFile(ctx, vfs.OS{}, path, func(w io.Writer) error { return m.write(ctx, w) }); err != nil {
		return fmt.Errorf("nothing was restored: %w", err)
	}
	if err := (vfs.OS{}).SyncDir(dir); err != nil {
		return err
	}
	p.describe(out)
	if lacks := p.whatLacks(); lacks != nil {
		out.printf("Note: this is only a part of the cluster, as %v.\n", lacks)
	}
	out.printf("Restored %d keys to %s.\n", m.keys, path)
	out.printf("Start one node of a new cluster, or a single server, with --dir %s. It will remove the keys whose time to live has run out since.\n", dir)
	return nil
}

func (m *merger) write(ctx context.Context, w io.Writer) error {
	var waiting bytes.Buffer
	m.file, m.importedKeys = mergedVersion.NewWriter(w), mergedVersion.NewWriter(&waiting)
	stops := make(map[*timeline][]stop)
	for _, t := range m.owned {
		stops[t.timeline] = append(stops[t.timeline], stop{t, m.addOwned})
	}
	for _, t := range m.open {
		target := m.surveys[t.to]
		imported := tenure{target.cut, t.slots.Within(target.claim.Importing())}
		stops[target.timeline], m.openSlots = append(stops[target.timeline], stop{imported, m.importedKeys.Write}), m.openSlots.With(t.slots)
	}
	for _, s := range m.inOrder() {
		if err := m.replay(ctx, s.timeline, stops[s.timeline]); err != nil {
			return fmt.Errorf("%s: %w", s.name, err)
		}
	}
	err := m.importedKeys.Close()
	for in := rdb.NewReader(&waiting, &m.settings.Current().Limits); err == nil; {
		var record *rdb.Record
		if record, err = in.Next(); err == nil {
			if _, isOwners := m.ownersKeys[string(record.Key)]; !isOwners {
				err = m.add(record)
			}
		}
	}
	if !errors.Is(err, io.EOF) {
		return err
	}
	return m.file.Close()
}

func (m *merger) add(record *rdb.Record) error {
	m.keys++
	return m.file.Write(record)
}

func (m *merger) addOwned(record *rdb.Record) error {
	if m.openSlots.Has(hashslot.Of(record.Key)) {
		m.ownersKeys[string(record.Key)] = struct{}{}
	}
	return m.add(record)
}

// stop is a point of a replay at which the keys of some slots are taken.
type stop struct {
	tenure
	take func(*rdb.Record) error
}

func (m *merger) replay(ctx context.Context, t *timeline, stops []stop) error {
	if len(stops) == 0 {
		return nil
	}
	slices.SortFunc(stops, func(a, b stop) int { return cmp.Compare(a.at.Offset, b.at.Offset) })
	end, data := stops[len(stops)-1].at.Offset, dataset.New(m.settings)
	defer data.Empty() // its memory is not the collector's
	snapshot, sizeBytes, err := t.snapshot(ctx)
	if err != nil {
		return err
	}
	var read counter
	defer m.out.showProgress("Replaying "+t.name, sizeBytes+end-t.from.Offset, read.Load)()
	if _, err := data.LoadSnapshot(io.TeeReader(snapshot, &read)); err != nil {
		return err
	}
	apply := func(piece store.Piece) error {
		read.Add(int64(len(piece.Bytes)))
		for ; len(stops) > 0 && stops[0].at.Offset <= piece.Offset+int64(len(piece.Bytes)); stops = stops[1:] {
			s, before := &stops[0], stops[0].at.Offset-piece.Offset
			if err := data.Replay(piece.Bytes[:before]); err != nil {
				return err
			}
			if err := data.ReadSlots(ctx, s.slots, func() {}, s.take); err != nil {
				return err
			}
			piece.Offset, piece.Bytes = s.at.Offset, piece.Bytes[before:]
		}
		return cmp.Or(ctx.Err(), data.Replay(piece.Bytes))
	}
	if err = apply(store.Piece{Offset: t.from.Offset}); err == nil {
		err = t.readUntil(ctx, Target{offset: end, hasOffset: true}, apply)
	}
	if err == nil && len(stops) > 0 {
		err = fmt.Errorf("the log no longer reaches offset %d", end)
	}
	m.addLibraries(t, data.Scripts.Libraries())
	return err
}

func (m *merger) addLibraries(t *timeline, libraries [][]byte) {
	for _, code := range libraries {
		if slices.ContainsFunc(m.libraries.Libraries(), func(known []byte) bool { return bytes.Equal(known, code) }) {
			continue
		}
		if err := m.libraries.AddLibrary(code); err != nil {
			m.out.printf("Note: a function library of %s is left out for a different one of an earlier shard: %v\n", t.name, err)
		} else {
			m.file.Library(code)
		}
	}
}
