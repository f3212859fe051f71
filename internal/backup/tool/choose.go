package tool

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"

	"redoubt/internal/backup"
)

// narrow keeps the backup of a name, or else those whose names start with it, or that were taken in that run.
func (s *source) narrow(name string) error {
	if name == "" {
		return nil
	}
	kept := filter(s.timelines, func(t *timeline) bool { return t.name == name })
	if len(kept) == 0 {
		kept = filter(s.timelines, func(t *timeline) bool { return strings.HasPrefix(t.name, name) || strings.HasSuffix(t.name, "-"+name) })
	}
	if len(kept) == 0 {
		return fmt.Errorf("%s has no backup %q. It has:\n%s", s.name, name, table(s.timelines))
	}
	s.timelines = kept
	return nil
}

func filter(timelines []*timeline, keep func(*timeline) bool) []*timeline {
	return slices.DeleteFunc(slices.Clone(timelines), func(t *timeline) bool { return !keep(t) })
}

// choose returns the newest timeline that covers a target, unless another would give other data.
func (s *source) choose(target Target) (*timeline, error) {
	candidates := filter(s.timelines, func(t *timeline) bool { return t.covers(target) })
	if len(candidates) == 0 {
		return nil, fmt.Errorf("%s does not cover %s. Without a point, all is restored up to the end. It covers:\n%s", s.name, target, table(s.timelines))
	}
	newest := candidates[len(candidates)-1]
	if slices.ContainsFunc(candidates, func(t *timeline) bool { return t.lineage(target) != newest.lineage(target) }) {
		return nil, fmt.Errorf("%s has backups of different servers or histories; choose one with --backup:\n%s", s.name, table(candidates))
	}
	if target.isEnd() && newest.gap != nil {
		return nil, fmt.Errorf("%w\nAll up to %s can be restored, with --until-offset %d", newest.gap, timeText(newest.to.Time), newest.to.Offset)
	}
	return newest, nil
}

// lineage is the same for two timelines that have the same data at a target.
func (t *timeline) lineage(target Target) string {
	switch {
	case t.backup == nil:
		return ""
	case target.isEnd():
		return t.backup.Server
	}
	return t.backup.HistoryAt(func(p backup.Point) bool { return target.compare(p) >= 0 })
}

func table(timelines []*timeline) string {
	var text strings.Builder
	columns := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	_, _ = fmt.Fprintln(columns, "NAME\tFROM\tTO\tOFFSETS")
	for _, t := range timelines {
		offsets := fmt.Sprintf("%d-%d", t.from.Offset, t.to.Offset)
		if t.gap != nil {
			offsets += ", then damage"
		}
		_, _ = fmt.Fprintf(columns, "%s\t%s\t%s\t%s\n", t.name, timeText(t.from.Time), timeText(t.to.Time), offsets)
	}
	_ = columns.Flush() // a Builder takes all
	return strings.TrimSuffix(text.String(), "\n")
}

// List shows what can be restored from a location. It reads no object of a backup.
func List(ctx context.Context, location string, out Output) error {
	s, err := openSource(ctx, location, out)
	if err != nil {
		return err
	}
	defer s.close()
	out.printf("%s\n", table(s.timelines))
	s.printNotes(out)
	return nil
}

func (s *source) printNotes(out Output) {
	for _, note := range s.notes {
		out.printf("Note: %s.\n", note)
	}
}
