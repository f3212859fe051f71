package command

import (
	"strings"
	"testing"

	"redoubt/internal/keyspace"
	"redoubt/internal/resp"
)

func TestWhereABatchEnds(t *testing.T) {
	for _, c := range []struct {
		input, want  string
		more, broken bool
	}{
		{input: "get a\nget b\nmset a 1\n", want: "get get mset "},
		{input: "object freq a\nobject encoding a\n", want: "object|freq object|encoding "},
		{input: "get a\nget", want: "get "},
		{input: "get a\nselect 1\nget a\n", want: "get select ", more: true},
		{input: "nope\nget a\n", want: "? ", more: true},
		{input: "\nget a\n", want: "? ", more: true},
		{input: "get\nget a\n", want: "? get "},
		{input: "get a\n*x\r\n", want: "get ", broken: true},
		{input: strings.Repeat("get a\n", maxBatchRequests+1), want: strings.Repeat("get ", maxBatchRequests), more: true},
		{input: "mset" + strings.Repeat(" a", maxBatchArgs) + "\nget a\n", want: "mset ", more: true},
	} {
		var b Batch
		more, err := b.Read(new(resp.Parser), []byte(c.input), testTable, keyspace.New(1, 1))
		got := ""
		for _, request := range b.Requests {
			if request.IsRunnable() {
				got += request.Spec.FullName + " "
			} else {
				got += "? "
			}
		}
		if got != c.want || more != c.more || (err != nil) != c.broken {
			t.Errorf("%.40q: got %q, %v, %v", c.input, got, more, err)
		}
	}
}

func TestARequestNamesTheStripesOfAllItsKeys(t *testing.T) {
	space := keyspace.New(1, keyspace.MaxStripes)
	stripeOf := func(key string) keyspace.Stripes { return space.StripeOf(space.Hash([]byte(key))) }
	// The last key comes after those that are prefetched.
	input := "get a\ndbsize\nmset" + strings.Repeat(" a 1", maxBatchHashes) + " b 2\nselect 1\n"
	want := []keyspace.Stripes{stripeOf("a"), space.AllStripes(), stripeOf("a") | stripeOf("b"), 0}

	var b Batch
	if _, err := b.Read(new(resp.Parser), []byte(input), testTable, space); err != nil || len(b.Requests) != len(want) {
		t.Fatalf("got %d requests, %v", len(b.Requests), err)
	}
	for i, line := range strings.SplitAfter(input, "\n")[:len(want)] {
		if got := b.Requests[i]; got.Stripes != want[i] || got.Size != len(line) {
			t.Errorf("%.20q: stripes %x and size %d, want stripes %x", line, got.Stripes, got.Size, want[i])
		}
	}
}

func TestReadingABatchAllocatesNothing(t *testing.T) {
	var b Batch
	space, parser := keyspace.New(1, 4), resp.Parser{MaxArgBytes: 100}
	input := []byte(strings.Repeat("*2\r\n$3\r\nGET\r\n$1\r\na\r\n*3\r\n$4\r\nMSET\r\n$1\r\na\r\n$1\r\n1\r\n", 8))
	allocations := testing.AllocsPerRun(10, func() {
		_, _ = b.Read(&parser, input, testTable, space)
		b.Prefetch(space, 0)
	})
	if allocations > 0 || len(b.Requests) != 16 {
		t.Errorf("%v allocations for %d requests", allocations, len(b.Requests))
	}
}
