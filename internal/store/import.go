package store

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"

	"redoubt/internal/aof"
	"redoubt/internal/vfs"
)

// Importer is the part of a Dataset that takes Redis's append-only files.
type Importer interface {
	// LoadPreamble is LoadSnapshot for RDB that other bytes may follow, and returns its length.
	LoadPreamble(r io.Reader) (sizeBytes int64, err error)
	// CheckCommand returns why Replay would not even try one whole command.
	CheckCommand(command []byte) error
	// Matches reports whether an RDB file holds the same data as the dataset.
	Matches(r io.Reader) (bool, error)
}

func (o *Options) dumpPath() string { return filepath.Join(o.Dir, o.DBFilename) }

// isUnused reports that we have never stored data in this dir, so that Redis's files are still the truth.
func (m manifest) isUnused() bool { return !m.hasLog() && len(m.Dumps) == 0 }

// importAOF loads Redis's append-only files if they hold the newest data in the dir.
func (s *Store) importAOF(ctx context.Context, options Options) (imported bool, err error) {
	if options.RedisAOFName == "" {
		return false, nil
	}
	log, err := aof.Find(s.folder.fs, aof.Location{Dir: options.Dir, FolderName: options.RedisAOFDir, FileName: options.RedisAOFName})
	if !s.folder.manifest.isUnused() {
		if log.SizeBytes > 0 {
			s.logger.Info("Redis's append-only data is not loaded, as this is not the first start", "path", log.Path)
		}
		return false, nil
	}
	if err != nil || log.SizeBytes == 0 {
		return false, err
	}
	newer, reason, err := s.findNewer(ctx, log, options.dumpPath())
	switch {
	case err != nil:
		return false, err
	case newer == theDump:
		s.logger.Warn("Loading the dump, and not Redis's append-only data", "file", options.dumpPath(), "path", log.Path, "reason", reason)
		return false, nil
	}
	s.logger.Info("Importing Redis's append-only data", "path", log.Path, "reason", reason)
	s.expectBytes(log.SizeBytes)
	for i, path := range log.Parts {
		err := s.readPart(ctx, path, func(part *io.SectionReader) error {
			return s.importPart(path, part, i == len(log.Parts)-1, options.RedisAOFMayBeCut)
		})
		if err != nil {
			return false, fmt.Errorf("cannot import %s: %w", path, err)
		}
	}
	if newer == unknown {
		err = s.expectSameData(ctx, log, options.dumpPath(), reason)
	}
	return true, err
}

// readPart is vfs.ReadFile, but stops when ctx ends.
func (s *Store) readPart(ctx context.Context, path string, read func(*io.SectionReader) error) error {
	return vfs.ReadFile(s.folder.fs, path, func(file *io.SectionReader) error {
		return read(io.NewSectionReader(cancellableFile{ctx, file}, 0, file.Size()))
	})
}

type cancellableFile struct {
	ctx  context.Context
	file io.ReaderAt
}

func (f cancellableFile) ReadAt(buffer []byte, offset int64) (int, error) {
	if err := f.ctx.Err(); err != nil {
		return 0, err
	}
	return f.file.ReadAt(buffer, offset)
}

func (s *Store) importPart(path string, part *io.SectionReader, isLast, mayBeCut bool) error {
	preambleBytes, err := s.importPreamble(part)
	if err != nil {
		return err
	}
	// Redis reads each part as a new client.
	if err := s.dataset.Replay([]byte("*2\r\n$6\r\nSELECT\r\n$1\r\n0\r\n")); err != nil {
		return err
	}
	for in := aof.NewReader(part, preambleBytes); ; {
		commands, err := in.Next()
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case err == nil:
			if err := s.forEach(commands, s.dataset.Replay); err != nil {
				return err
			}
		case !errors.Is(err, aof.ErrUnfinished):
			return fmt.Errorf("%w; restore the file from a backup, or give up all writes from there on with redis-check-aof --fix", err)
		case !isLast:
			return fmt.Errorf("offset %d: %w, yet another part follows; restore it from a backup", in.WholeBytes(), err)
		case !mayBeCut:
			return fmt.Errorf("offset %d: %w; set aof-load-truncated yes to load what comes before", in.WholeBytes(), err)
		default:
			// A damaged EXEC must not pass for a missing one.
			if err := s.forEach(commands, s.dataset.CheckCommand); err != nil {
				return err
			}
			s.logger.Warn("Left out an unfinished write at the end of Redis's append-only data",
				"file", path, "offset", in.WholeBytes(), "bytes", part.Size()-in.WholeBytes())
			return nil
		}
	}
}

func (s *Store) importPreamble(part *io.SectionReader) (sizeBytes int64, err error) {
	if hasPreamble, err := aof.HasPreamble(part); !hasPreamble {
		return 0, err
	}
	before := s.loadBytes.Load()
	sizeBytes, err = s.dataset.LoadPreamble(&progressReader{s.closing, part, s})
	s.loadBytes.Store(before + sizeBytes) // it has read ahead
	return sizeBytes, err
}

func (s *Store) forEach(commands []aof.Command, do func(command []byte) error) error {
	for _, command := range commands {
		if err := do(command.Bytes); err != nil {
			return fmt.Errorf("offset %d: %w; once Redis has run BGREWRITEAOF, the files hold the data and not how it came about", command.Offset, err)
		}
		s.loadBytes.Add(int64(len(command.Bytes)))
	}
	return nil
}

func (s *Store) expectSameData(ctx context.Context, log aof.Log, dumpPath, doubt string) error {
	err := s.readPart(ctx, dumpPath, func(dump *io.SectionReader) error {
		same, err := s.dataset.Matches(dump)
		if err == nil && !same {
			err = errors.New("they hold different data")
		}
		return err
	})
	if err != nil {
		return fmt.Errorf("cannot tell whether %s or %s is newer, as %s: %w; "+
			"if Redis last ran with appendonly yes, move %[2]s away, and otherwise %[1]s", log.Path, dumpPath, doubt, err)
	}
	return nil
}

// adoptImport ends an import with one change of the MANIFEST, until which each
// start imports again. It starts a log even if that is to be retired at once: a
// dump is recorded as ours before it is in place, so a crash between the two
// would leave Redis's older one as the truth. The caller holds mu.
func (s *Store) adoptImport(ctx context.Context) error {
	if err := s.runAtStart(ctx, seeding); err != nil {
		s.loaded = false
		return fmt.Errorf("cannot store the data from Redis's append-only files, which are unchanged: %w", err)
	}
	return nil
}
