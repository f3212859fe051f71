package wal

import (
	"context"
	"math"
)

// A position passes up to three marks. It is written once a follower can read
// it, committed once it is as safe here as the policy asks, and released once
// it is within the limit too, which is how a log waits for its copies elsewhere.

// Written returns the position up to which the log can be read back. It does not wait for an append.
func (l *Log) Written() Position { return max(Position(l.written.Load()), l.Committed()) }

// Released returns the position up to which writes may be shown to anyone but the log's copies.
func (l *Log) Released() Position { return min(l.Committed(), l.limitPosition()) }

func (l *Log) limitPosition() Position { return Position(l.limit.Load()) }

// Limit comes before all else, and has nothing released until Allow.
func (l *Log) Limit() { l.limit.Store(0) }

func (l *Log) isLimited() bool { return l.limitPosition() != math.MaxInt64 }

// Allow raises the limit, and reports whether it has. It does not call OnCommit.
func (l *Log) Allow(position Position) (rose bool) {
	for limit := l.limitPosition(); limit < position; limit = l.limitPosition() {
		if l.limit.CompareAndSwap(int64(limit), int64(position)) {
			l.announce()
			return true
		}
	}
	return false
}

// Leap comes before Begin or End, when other data takes the place of what was logged. It leaves
// a position out, so that a mark which had reached the old end does not vouch for the new start.
func (l *Log) Leap() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.isLimited() {
		l.appended++
	}
}

// Await returns once a mark, such as Released, has reached a position, or when ctx ends.
func (l *Log) Await(ctx context.Context, mark func() Position, position Position) error {
	for mark() < position {
		if news := l.News(); mark() < position {
			select {
			case <-news:
			case <-ctx.Done():
				return context.Cause(ctx)
			}
		}
	}
	return nil
}

// AwaitLimit is Await for the limit alone.
func (l *Log) AwaitLimit(ctx context.Context, position Position) error {
	return l.Await(ctx, l.limitPosition, position)
}

// News returns a channel that is closed when a mark next moves.
func (l *Log) News() <-chan struct{} {
	for {
		if news := l.news.Load(); news != nil {
			return *news
		}
		fresh := make(chan struct{})
		l.news.CompareAndSwap(nil, &fresh)
	}
}

func (l *Log) announce() {
	if l.news.Load() != nil {
		if news := l.news.Swap(nil); news != nil {
			close(*news)
		}
	}
}

// RecentEnd is Appended for a caller that must not wait for a large append, and may get less.
func (l *Log) RecentEnd() Position {
	if !l.mu.TryLock() {
		return l.Written()
	}
	defer l.mu.Unlock()
	return l.appended
}
