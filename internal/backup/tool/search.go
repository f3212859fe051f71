package tool

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"redoubt/internal/backup"
	"redoubt/internal/command"
	"redoubt/internal/dataset"
	"redoubt/internal/store"
	"redoubt/internal/words"
)

const (
	maxShownArgs     = 8
	maxShownArgBytes = 64
	rowFormat        = "%-32s  %12v  %3v  %s\n"
)

// Search says which of a log's commands to list.
type Search struct {
	Source string
	Backup string // optional: a backup's name, or its start
	// Around, unless it is zero, limits the list to Context commands on each side of it.
	Around   Target
	Context  int
	Commands []string // any of these names, if there are any
	Keys     []string // any of these keys, if there are any
}

// ListLog prints the commands that match, with what restore needs to stop before one.
func ListLog(ctx context.Context, search Search, out Output) error {
	if search.Context < 1 {
		return errors.New("--context must be at least 1")
	}
	commands, err := newCommandReader()
	if err != nil {
		return err
	}
	for _, name := range search.Commands {
		if spec := commands.table.Find([]byte(name)); spec == nil {
			return fmt.Errorf("a log holds no command %q; it has each write's effect, such as SREM for SPOP and a script's writes for EVAL", name)
		}
	}
	s, err := openNamed(ctx, search.Source, search.Backup, out)
	if err != nil {
		return err
	}
	defer s.close()
	results := bufio.NewWriter(out.Results)
	out.Results = results
	matches, ofShards := 0, make(lastMatches)
	for _, t := range s.near(search.Around) {
		l := lister{Search: search, timeline: t, out: out}
		err = errors.Join(err, l.list(ctx, commands), t.gap)
		if matches += l.shown; l.shown > 0 && t.shard != nil {
			ofShards.add(t.shard, l.last)
		}
	}
	ofShards.advise(out)
	if matches == 0 {
		out.printf("No command matches. The log covers:\n%s\n", table(s.timelines))
	}
	return errors.Join(err, results.Flush())
}

// near returns the timelines that cover a target, or else the two that are next to it.
func (s *source) near(target Target) []*timeline {
	if covering := filter(s.timelines, func(t *timeline) bool { return t.covers(target) }); len(covering) > 0 {
		return covering
	}
	before := filter(s.timelines, func(t *timeline) bool { return target.compare(t.to) < 0 })
	after := filter(s.timelines, func(t *timeline) bool { return target.compare(t.from) > 0 })
	return append(before[max(0, len(before)-1):], after[:min(1, len(after))]...)
}

// lastMatches has each shard's, by cluster. A cluster is restored to a time, as its shards share no offsets.
type lastMatches map[string]map[int]row

func (m lastMatches) add(shard *dataset.Claim, r row) {
	if m[shard.Group] == nil {
		m[shard.Group] = make(map[int]row)
	}
	// Two backups may have the same command, and one of them a later time for it.
	if known := m[shard.Group][shard.Shard]; known.time.IsZero() || r.time.After(known.time) != (r.offset == known.offset) {
		m[shard.Group][shard.Shard] = r
	}
}

func (m lastMatches) advise(out Output) {
	for _, group := range slices.Sorted(maps.Keys(m)) {
		first := slices.MinFunc(slices.Collect(maps.Values(m[group])), func(a, b row) int { return a.time.Compare(b.time) })
		out.printf("To restore cluster %s to before each shard's last of these, give restore: --until %s\n", group, timeText(first.time.Add(-time.Microsecond)))
	}
}

// lister lists one timeline.
type lister struct {
	Search
	timeline *timeline
	out      Output

	held         []row // the latest before the target
	shown, after int
	last         row
}

type row struct {
	offset int64
	time   time.Time
	text   string
}

func (l *lister) list(ctx context.Context, commands *commandReader) error {
	t := l.timeline
	aux, err := t.readAux(ctx)
	if err != nil {
		return err
	}
	commands.entry.db, _ = strconv.ParseInt(aux["repl-stream-db"], 10, 64)
	var read counter
	stop := l.out.showProgress("Searching the log", t.to.Offset-t.from.Offset, read.Load)
	err = t.readLog(ctx, func(piece store.Piece) error {
		read.Add(int64(len(piece.Bytes)))
		return commands.read(piece, l.consider)
	})
	stop()
	l.release()
	if l.shown > 0 && t.shard == nil {
		var choice string
		if t.backup != nil {
			choice = "--backup " + t.name + " "
		}
		l.out.printf("To restore all before the last of these, give restore: %s--until-offset %d\n", choice, l.last.offset)
	}
	return err
}

func (l *lister) consider(e *entry) error {
	if !l.matches(e) {
		return nil
	}
	r := row{e.offset, e.time, fmt.Sprintf(rowFormat, timeText(e.time), e.offset, e.db, abridge(e.Args))}
	if l.Around.isEnd() {
		l.show(r)
		return nil
	}
	if l.Around.compare(backup.Point{Origin: store.Origin{Offset: e.offset}, Time: e.time}) < 0 {
		l.held = append(l.held[max(0, len(l.held)+1-l.Context):], r)
		return nil
	}
	l.release()
	l.show(r)
	if l.after++; l.after == l.Context {
		return errEnough
	}
	return nil
}

func (l *lister) release() {
	for _, r := range l.held {
		l.show(r)
	}
	l.held = nil
}

func (l *lister) show(r row) {
	if l.shown++; l.shown == 1 {
		l.out.printf("%s\n"+rowFormat, l.timeline.name, "TIME", "OFFSET", "DB", "COMMAND")
	}
	l.out.printf("%s", r.text)
	l.last = r
}

func (l *lister) matches(e *entry) bool {
	isNamed := func(name string) bool {
		return strings.EqualFold(name, string(e.Args[0])) || strings.EqualFold(name, e.Spec.FullName)
	}
	if len(l.Commands) > 0 && !slices.ContainsFunc(l.Commands, isNamed) {
		return false
	}
	if len(l.Keys) > 0 {
		return slices.ContainsFunc([]string{"flushall", "flushdb", "swapdb"}, isNamed) || l.namesKey(&e.Request)
	}
	return len(l.Commands) > 0 || dataset.IsEffect(e.Spec) || isNamed("multi") || isNamed("exec")
}

func (l *lister) namesKey(request *command.Request) bool {
	for _, keys := range request.Spec.Keys {
		first, last, step, _ := keys.Locate(request.Args)
		for at := first; at <= min(last, len(request.Args)-1); at += step {
			if slices.Contains(l.Keys, string(request.Args[at])) {
				return true
			}
		}
	}
	return false
}

// abridge gives one line of printable ASCII, whatever the arguments hold.
func abridge(args [][]byte) string {
	shown := []string{strings.ToUpper(string(args[0]))} // it is in the table
	for _, arg := range args[1:min(len(args), maxShownArgs)] {
		if len(arg) > maxShownArgBytes {
			shown = append(shown, fmt.Sprintf("%s... (%d bytes)", words.AppendQuoted(nil, arg[:maxShownArgBytes]), len(arg)))
		} else {
			shown = append(shown, words.Quote(string(arg)))
		}
	}
	if len(args) > maxShownArgs {
		shown = append(shown, fmt.Sprintf("... (%d more)", len(args)-maxShownArgs))
	}
	return strings.Join(shown, " ")
}
