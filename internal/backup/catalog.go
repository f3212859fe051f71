package backup

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"redoubt/internal/backup/storage"
)

// Backup is a snapshot and the log after it, as far as their names tell.
type Backup struct {
	Name   string
	Server string
	// Gap is set if some log lies beyond the chain's end, and cannot be reached.
	Gap error

	bucket storage.Bucket
	folder string
	chain  []link
}

// From is the point of the snapshot.
func (b *Backup) From() Point { return b.chain[0].end }

// To is the last point that can be restored.
func (b *Backup) To() Point { return b.last().end }

func (b *Backup) last() link { return b.chain[len(b.chain)-1] }

// HistoryAt returns the ID under which the first point that is accepted was archived.
func (b *Backup) HistoryAt(accept func(Point) bool) string {
	if at := slices.IndexFunc(b.chain, func(l link) bool { return accept(l.end) }); at >= 0 {
		return b.chain[at].end.ID
	}
	return ""
}

// IsFolder reports whether a name is that of a backup's folder.
func IsFolder(name string) bool { return folderName.MatchString(name) }

// Catalog lists the backups whose names have a prefix by server, oldest first, and the folders that have no snapshot's index.
func Catalog(ctx context.Context, bucket storage.Bucket, prefix string) (backups []*Backup, unfinished []string, err error) {
	folders, err := listFolders(ctx, bucket, strings.TrimPrefix(prefix, folderPrefix))
	if err != nil {
		return nil, nil, err
	}
	for _, folder := range folders {
		branches, err := loadFolder(ctx, bucket, folder)
		if err != nil {
			return nil, nil, err
		}
		if len(branches) == 0 {
			unfinished = append(unfinished, folder)
		}
		slices.Reverse(branches)
		backups = append(backups, branches...)
	}
	return backups, unfinished, nil
}

// listFolders returns one server's folders, or with no server everyone's.
func listFolders(ctx context.Context, bucket storage.Bucket, server string) ([]string, error) {
	folders, err := bucket.Folders(ctx, folderPrefix+server)
	if err != nil {
		return nil, fmt.Errorf("cannot list %s: %w", bucket, err)
	}
	return slices.DeleteFunc(folders, func(name string) bool { return !IsFolder(name) }), nil
}

// loadFolder returns nothing for an unfinished folder, and else the chain that reaches furthest in time.
// Others follow it if the chain forks, as when an upload lands after its writer has died and started again.
func loadFolder(ctx context.Context, bucket storage.Bucket, folder string) (branches []*Backup, err error) {
	// A listing may show a new link and yet miss the one before it, which the next listing cannot.
	const attempts = 2
	for range attempts {
		names, err := bucket.List(ctx, folder)
		if err != nil {
			return nil, fmt.Errorf("cannot list %s/%s: %w", bucket, folder, err)
		}
		if branches = assemble(bucket, folder, names); len(branches) == 0 || branches[0].Gap == nil {
			break
		}
	}
	return branches, nil
}

func assemble(bucket storage.Bucket, folder string, names []string) (branches []*Backup) {
	chains, unreached := joinLinks(names)
	slices.SortStableFunc(chains, func(a, b []link) int { return b[len(b)-1].end.Time.Compare(a[len(a)-1].end.Time) })
	for i, chain := range chains {
		b := &Backup{Name: folder, Server: folderName.FindStringSubmatch(folder)[1], bucket: bucket, folder: folder, chain: chain}
		if i > 0 {
			b.Name += "." + b.last().tag
		} else if len(unreached) > 0 {
			b.Gap = fmt.Errorf("%s/%s lacks the object that comes before %s", bucket, folder, unreached[0])
		}
		branches = append(branches, b)
	}
	return branches
}

// joinLinks returns each path from an index to a link that nothing follows, and the links that are on none.
func joinLinks(names []string) (chains [][]link, unreached []string) {
	type joint struct {
		offset int64
		tag    string
	}
	following := make(map[joint][]link)
	for _, name := range names {
		l, ok := parseLink(name)
		switch {
		case ok && l.previous == noLink:
			chains = append(chains, []link{l})
		case ok:
			at := joint{l.start, l.previous}
			following[at] = append(following[at], l)
		}
	}
	for i := 0; i < len(chains); {
		last := chains[i][len(chains[i])-1]
		at := joint{last.end.Offset, last.tag}
		next := following[at]
		if len(next) == 0 {
			i++
			continue
		}
		delete(following, at) // so that no names can make a loop
		for _, fork := range next[1:] {
			chains = append(chains, append(slices.Clone(chains[i]), fork))
		}
		chains[i] = append(chains[i], next[0])
	}
	for _, links := range following {
		unreached = append(unreached, links[0].String())
	}
	slices.Sort(unreached)
	return chains, unreached
}
