package intake

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"redoubt/internal/remote"
)

// SourcePasswordVariable is to the sources what REDISCLI_AUTH is to the target. Neither is told the other's.
const SourcePasswordVariable = "REDOUBT_SOURCE_AUTH"

// Import says what to copy, and where to.
type Import struct {
	Sources      []string // files and addresses
	SourceAccess remote.Access
	Servers      []string // of the target
	Access       remote.Access

	Once         bool // copies the snapshots of live sources, and does not follow them
	Flush, Merge bool // either allows a target that is not empty
	SpoolDir     string

	// Signals has the operator's: the first asks for the cut-over once that is possible, and any other stops the import.
	Signals <-chan os.Signal
	Out     io.Writer
}

// job is a running Import.
type job struct {
	*Import
	startedAt time.Time
	fail      context.CancelCauseFunc
	target    *target
	sources   []*source
	followed  []*source

	// The target's lock guards these once writing has begun.
	claims    *claims
	libraries map[string]string // as sent to the target

	keysFound, keysCopied atomic.Int64
	keysExpired           int64
	hasWritten            bool

	cutOverAsked chan struct{}
	isFollowing  atomic.Bool
	printing     sync.Mutex
}

// Run returns nil only if the target has acknowledged all that the sources hold.
func (i *Import) Run(ctx context.Context) error {
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	j := &job{Import: i, startedAt: time.Now(), fail: fail, cutOverAsked: make(chan struct{})}
	go j.heedSignals(ctx)
	err := j.run(ctx)
	if err == nil {
		return nil
	}
	if fail(err); !j.hasWritten {
		return fmt.Errorf("%w\nNothing has been written to the target", context.Cause(ctx))
	}
	again := "with --flush"
	if j.Merge {
		again = "as it was"
	}
	return fmt.Errorf("%w\nThe copy is incomplete: run the import again %s", context.Cause(ctx), again)
}

func (j *job) heedSignals(ctx context.Context) {
	for wasAsked := false; ; wasAsked = true {
		select {
		case <-ctx.Done():
			return
		case <-j.Signals:
		}
		if wasAsked || !j.isFollowing.Load() {
			j.fail(errors.New("interrupted"))
			return
		}
		close(j.cutOverAsked)
	}
}

func (j *job) run(ctx context.Context) error {
	for _, step := range []func(context.Context) error{j.connect, j.checkTarget, j.fetchAll, j.surveyAll, j.copyAll} {
		if err := step(ctx); err != nil {
			return err
		}
	}
	if len(j.followed) > 0 {
		return j.followUntilCutOver(ctx)
	}
	return nil
}

func (j *job) follows(s *source) bool { return s.link != nil && !j.Once }

func (j *job) connect(ctx context.Context) error {
	sourceDialer, sourceErr := j.SourceAccess.Dialer(dialTimeout)
	dialer, err := j.Access.Dialer(dialTimeout)
	if err = errors.Join(err, sourceErr); err != nil {
		return err
	} else if len(j.Servers) == 0 {
		return errors.New("--server is empty")
	}
	sourcePassword := cmp.Or(j.SourceAccess.Password, os.Getenv(SourcePasswordVariable))
	from := door{sourceDialer, j.SourceAccess.User, sourcePassword, "set " + SourcePasswordVariable + ", or use --source-password"}
	if j.sources, err = findSources(ctx, from, j.Sources); err != nil {
		return err
	}
	j.claims = newClaims(j.sources)
	j.followed = slices.DeleteFunc(slices.Clone(j.sources), func(s *source) bool { return !j.follows(s) })
	if j.Merge && len(j.followed) > 0 {
		return errors.New("--merge needs --once, since a source's later writes would build on the target's own values")
	}
	to := door{dialer, j.Access.User, j.Access.Secret(), "set REDISCLI_AUTH, or use --password"}
	if j.target, err = openTarget(ctx, to, slices.Clone(j.Servers), j.fail); err == nil {
		go j.target.keepUp(ctx)
	}
	return err
}

// checkTarget comes before a source is put to the trouble of a snapshot, and again before the first write.
func (j *job) checkTarget(ctx context.Context) error {
	found, err := j.target.inspect(ctx)
	if err != nil {
		return err
	}
	for _, s := range j.sources {
		if s.link != nil && s.link.isAmong(ctx, found.histories) {
			return fmt.Errorf("the source %s is the target, or a replica of it", s.name)
		}
	}
	if found.held != "" && !j.Flush && !j.Merge {
		return fmt.Errorf("the target is not empty (%s): use --flush to empty it, or --merge to add to it", found.held)
	}
	return nil
}

// forEach runs a step for all sources at once, and shows its progress.
func (j *job) forEach(ctx context.Context, progress func() string, step func(*source) error) error {
	defer j.showProgress(ctx, progress)()
	var running sync.WaitGroup
	for _, s := range j.sources {
		running.Go(func() { j.failOn(s.blame(step(s))) })
	}
	running.Wait()
	return context.Cause(ctx)
}

func (j *job) failOn(err error) {
	if err != nil {
		j.fail(err)
	}
}

func (j *job) fetchAll(ctx context.Context) error {
	return j.forEach(ctx, j.fetchProgress, func(s *source) error {
		if s.link == nil {
			return s.openFile(j.SpoolDir)
		}
		snapshot, err := s.link.start(ctx)
		if err == nil {
			err = s.spoolSnapshot(snapshot, j.SpoolDir)
		}
		if err != nil {
			return err
		}
		if j.follows(s) {
			return j.startReceiving(ctx, s)
		}
		s.link.conn.close()
		return nil
	})
}

func (j *job) surveyAll(ctx context.Context) error {
	defer j.showProgress(ctx, j.surveyProgress)()
	for _, s := range j.sources {
		highestDB, err := j.survey(ctx, s)
		if err == nil {
			err = j.target.locked(func() error { return j.target.expectDatabase(ctx, highestDB) })
		}
		if err == nil && s.link != nil && s.link.isShard {
			err = persist(ctx, func() error { _, err := s.link.probe(ctx); return err })
		}
		if err != nil {
			return s.blame(err)
		}
	}
	if _, conflict := allLibraries(j.sources); conflict != nil {
		return conflict
	}
	return j.checkTarget(ctx)
}

func (j *job) copyAll(ctx context.Context) error {
	j.hasWritten = true
	err := j.target.locked(func() error {
		if j.Flush {
			if err := errors.Join(j.target.broadcast(ctx, 0, "FLUSHALL"), j.target.broadcast(ctx, 0, "FUNCTION", "FLUSH")); err != nil {
				return err
			}
		}
		return j.sendLibraries(ctx)
	})
	if err != nil {
		return err
	}
	if len(j.followed) > 0 {
		j.target.guard.beStrict()
	}
	err = j.forEach(ctx, j.copyProgress, func(s *source) error { return errors.Join(j.copy(ctx, s), s.snapshot.Close()) })
	if err == nil {
		j.say("%s", j.copySummary())
	}
	return err
}
