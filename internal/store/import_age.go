package store

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"path/filepath"
	"slices"
	"time"

	"redoubt/internal/aof"
	"redoubt/internal/rdb"
)

// Redis leaves both a dump and append-only files behind, and which of them it
// would load depends on a setting that we cannot see. Times that the files state
// survive a copy. Times of modification may not, but a copy only makes them later.

type candidate int

const (
	unknown candidate = iota
	theLog
	theDump
)

const (
	// forkDelay bounds how long after the instant of a dump Redis's child notes the time.
	forkDelay = 100 * time.Millisecond

	// An RDB file that was modified later than its writing can have taken is a copy.
	smallSaveTime          = 3 * time.Second
	slowSaveBytesPerSecond = 4 << 20
)

type fileFacts struct {
	rdb.Heading           // if the file starts with RDB
	stamp       time.Time // of the last annotation, if it does not
	isOnlyRDB   bool      // and not a preamble, whose file is appended to
	modified    time.Time
	sizeBytes   int64
}

// evidence is what can be learned of the files without loading them.
type evidence struct {
	dump  fileFacts
	parts []fileFacts
}

// findNewer is for a log that is not empty.
func (s *Store) findNewer(ctx context.Context, log aof.Log, dumpPath string) (newer candidate, reason string, err error) {
	var e evidence
	if e.dump, err = s.examine(ctx, dumpPath); errors.Is(err, fs.ErrNotExist) {
		return theLog, "there is no dump", nil
	}
	for i := 0; i < len(log.Parts) && err == nil; i++ {
		var part fileFacts
		part, err = s.examine(ctx, log.Parts[i])
		e.parts = append(e.parts, part)
	}
	if err != nil {
		return unknown, "", err
	}
	newer, reason = e.weigh()
	return newer, reason, nil
}

func (s *Store) examine(ctx context.Context, path string) (facts fileFacts, err error) {
	if facts.modified, err = s.folder.fs.Modified(path); err != nil {
		return facts, err
	}
	err = s.readPart(ctx, path, func(file *io.SectionReader) error {
		facts.sizeBytes, facts.Heading, facts.isOnlyRDB = file.Size(), rdb.ReadHeading(file), filepath.Ext(path) == ".rdb"
		facts.stamp = aof.LastStamp(file)
		return ctx.Err()
	})
	return facts, err
}

func (f *fileFacts) isCopy() bool {
	saveTime := smallSaveTime + time.Duration(f.sizeBytes/slowSaveBytesPerSecond)*time.Second
	return !f.Created.IsZero() && f.modified.Sub(f.Created) > saveTime
}

func (e *evidence) weigh() (newer candidate, reason string) {
	// The log's last write lies between these two.
	var stated, modified time.Time
	for _, part := range e.parts {
		stated, modified = later(stated, later(part.Created, part.stamp)), later(modified, part.modified)
	}
	base := &e.parts[0]
	switch taken := e.dump.Created; {
	case modified.Add(forkDelay).Before(taken):
		return theDump, "the dump was taken after the append-only data last changed"
	case base.isOnlyRDB && base.IsEmpty && !slices.ContainsFunc(e.parts[1:], func(part fileFacts) bool { return part.sizeBytes > 0 }):
		return unknown, "the first is empty, as when appendonly was turned on by a restart, which ignores the dump"
	case taken.IsZero():
		return unknown, "the dump does not say when it was taken"
	case stated.After(taken):
		return theLog, "it states a time after the dump was taken"
	case e.dump.isCopy() || base.isOnlyRDB && base.isCopy():
		return unknown, "the files were copied without their times"
	case modified.After(e.dump.modified):
		return theLog, "it changed after the dump was written"
	}
	return unknown, "both were written at about the same time"
}

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}
