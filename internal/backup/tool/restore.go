package tool

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"redoubt/internal/backup"
	"redoubt/internal/backup/storage"
	"redoubt/internal/store"
)

// Restoration says what to restore, and where.
type Restoration struct {
	Source string
	Backup string // optional: a backup's name, or its start
	Until  Target
	Dir    string
	// Partial allows a restore that lacks some of a cluster's slots.
	Partial bool
}

// Restore makes a server's dir out of a backup or a data folder.
func Restore(ctx context.Context, r Restoration, out Output) error {
	if err := checkEmpty(r.Dir); err != nil {
		return err
	}
	s, err := openNamed(ctx, r.Source, r.Backup, out)
	if err != nil {
		return err
	}
	defer s.close()
	fill, err := s.prepare(ctx, r, out)
	if err != nil {
		return err
	}
	made, err := storage.MakeDirs(r.Dir)
	if err == nil {
		err = fill()
	}
	if err != nil {
		for _, dir := range made {
			_ = os.Remove(dir) // unless someone has put something there
		}
	}
	return err
}

// prepare returns what fills the folder, or else why the restore is refused.
func (s *source) prepare(ctx context.Context, r Restoration, out Output) (fill func() error, err error) {
	switch p, err := s.planCluster(ctx, r.Until, out); {
	case err != nil:
		return nil, err
	case p == nil:
		t, err := s.choose(r.Until)
		return func() error { return t.restore(ctx, r.Until, r.Dir, out) }, err
	case len(p.lacking) > 0 && !r.Partial:
		return nil, fmt.Errorf("nothing was restored, since at that point %w. Give another, or --partial to do without them. %s covers:\n%s",
			p.whatLacks(), s.name, table(s.timelines))
	default:
		return func() error { return p.restore(ctx, r.Dir, out) }, nil
	}
}

func checkEmpty(dir string) error {
	if dir == "" {
		return errors.New("--dir must name an empty or new folder")
	}
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		if entry.Name() != "lost+found" { // a fresh volume has it
			return fmt.Errorf("%s is not empty (it has %q), and a restore overwrites nothing: give an empty or new folder", dir, entry.Name())
		}
	}
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

func (t *timeline) restore(ctx context.Context, until Target, dir string, out Output) error {
	commands, err := newCommandReader()
	if err != nil {
		return err
	}
	keys, reached := 0, t.from
	copySnapshot := func(w io.Writer) (err error) {
		keys, err = t.verifySnapshot(ctx, w, out)
		return err
	}
	copyLog := func(add func(store.Piece) error) error {
		var read counter
		defer out.showProgress("Reading the log", t.to.Offset-t.from.Offset, read.Load)()
		return t.readUntil(ctx, until, func(piece store.Piece) error {
			if err := commands.read(piece, nil); err != nil {
				return fmt.Errorf("%s: %w", t.name, err)
			}
			reached.Offset, reached.Time = piece.Offset+int64(len(piece.Bytes)), piece.Time
			read.Add(int64(len(piece.Bytes)))
			return add(piece)
		})
	}
	if err := store.Build(ctx, dir, copySnapshot, copyLog); err != nil {
		return fmt.Errorf("nothing was restored: %w", err)
	}
	out.printf("Restored %s up to %s: a snapshot of %d keys, and %d writes after it.\n", t.name, pointText(reached), keys, commands.writes)
	out.printf("Start a server with --dir %s. It will remove the keys whose time to live has run out since.\n", dir)
	return nil
}

// readUntil passes visit the whole transactions that are not after a target, and reads no further than it must.
func (t *timeline) readUntil(ctx context.Context, until Target, visit func(store.Piece) error) error {
	if until.hasOffset && until.offset == t.from.Offset {
		return nil
	}
	return t.readLog(ctx, func(piece store.Piece) (err error) {
		isLast := until.hasOffset && piece.Offset+int64(len(piece.Bytes)) >= until.offset
		if isLast {
			wholeBytes, err := new(backup.Splitter).Whole(piece.Bytes[:until.offset-piece.Offset])
			if err != nil {
				return fmt.Errorf("%s: after offset %d the log holds %w", t.name, piece.Offset, err)
			}
			piece.Bytes = piece.Bytes[:wholeBytes]
		} else if !until.time.IsZero() && piece.Time.After(until.time) {
			return errEnough
		}
		if len(piece.Bytes) > 0 {
			err = visit(piece)
		}
		if err == nil && isLast {
			return errEnough
		}
		return err
	})
}
