package harness

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"testing"
)

// Dataset describes the type, expiry and value of every key, by database and name.
// It is the same for the same data in Redoubt and in each of the references.
type Dataset map[string]string

// Dataset reads everything that the server holds.
func (s *Server) Dataset() Dataset {
	s.t.Helper()
	c := s.Connect()
	defer c.Close()
	return c.dataset()
}

func (c *Client) dataset() Dataset {
	c.t.Helper()
	dataset := Dataset{}
	for db := 0; !c.Do("SELECT", strconv.Itoa(db)).IsError(); db++ {
		keys := c.Must("KEYS", "*").Texts()
		c.Expect(fmt.Sprint(":", len(keys)), "DBSIZE")
		for _, key := range keys {
			kind := c.Must("TYPE", key).Text
			dataset[fmt.Sprintf("db%d %q", db, key)] = fmt.Sprint(kind, " expiring at ", c.Must("PEXPIRETIME", key).Text, " ", c.value(kind, key))
		}
	}
	return dataset
}

func (c *Client) value(kind, key string) Reply {
	c.t.Helper()
	switch kind {
	case "hash":
		return c.withFieldTimes(key, c.Must("HGETALL", key).Sorted(2))
	case "MBbloom--":
		return c.Must("DUMP", key)
	case "list":
		return c.Must("LRANGE", key, "0", "-1")
	case "set":
		return c.Must("SMEMBERS", key).Sorted(1)
	case "stream":
		return portableStreamInfo(WithoutStreamVariables(c.Must("XINFO", "STREAM", key, "FULL", "COUNT", "0")))
	case "zset":
		// Redis drops the sign of a zero when it loads a small sorted set.
		elements := c.Must("ZRANGE", key, "0", "-1", "WITHSCORES")
		for i := 1; i < len(elements.Items); i += 2 {
			if score := &elements.Items[i]; score.Text == "-0" {
				score.Text = "0"
			}
		}
		return elements
	}
	return c.Must("GET", key)
}

// withFieldTimes appends each field that has a time, and that time. In Redis 7.2 none has.
func (c *Client) withFieldTimes(key string, pairs Reply) Reply {
	c.t.Helper()
	args := []string{"HPEXPIRETIME", key, "FIELDS", strconv.Itoa(len(pairs.Items) / 2)}
	for pair := range slices.Chunk(pairs.Items, 2) {
		args = append(args, pair[0].Text)
	}
	for i, at := range c.Do(args...).Items {
		if at.Int() != -1 {
			pairs.Items = append(pairs.Items, pairs.Items[2*i], at)
		}
	}
	return pairs
}

// portableStreamInfo leaves out what only Redis 8 shows, and a group's lag,
// which each release derives from the rest in its own way.
func portableStreamInfo(info Reply) Reply {
	var kept []Reply
	for pair := range slices.Chunk(info.Items, 2) {
		switch pair[0].Text {
		case "lag", "nacked-count", "idmp-duration", "idmp-maxsize", "pids-tracked", "iids-tracked", "iids-added", "iids-duplicates":
			continue
		case "groups":
			for i, group := range pair[1].Items {
				pair[1].Items[i] = portableStreamInfo(group)
			}
		}
		kept = append(kept, pair...)
	}
	info.Items = kept
	return info
}

// WithoutStreamVariables blanks what two servers cannot agree on in a reply of
// XINFO: how the entries are packed, and times, other than -1 for never.
func WithoutStreamVariables(info Reply) Reply {
	blank := func(r *Reply) {
		if r.Type == ':' && r.Int() >= 0 {
			r.Text = "0"
		}
	}
	for i := 1; i < len(info.Items); i += 2 {
		switch value := &info.Items[i]; info.Items[i-1].Text {
		case "radix-tree-keys", "radix-tree-nodes", "seen-time", "active-time", "idle", "inactive":
			blank(value)
		case "pending":
			for _, entry := range value.Items {
				blank(&entry.Items[len(entry.Items)-2])
			}
		case "groups", "consumers":
			for _, member := range value.Items {
				WithoutStreamVariables(member)
			}
		}
	}
	return info
}

// ExpectDataset checks that the server holds exactly want.
func (s *Server) ExpectDataset(want Dataset, when string) {
	s.t.Helper()
	s.Dataset().Expect(s.t, want, when)
}

// Expect fails the test at the first key that differs.
func (d Dataset) Expect(t testing.TB, want Dataset, when string) {
	t.Helper()
	either := maps.Clone(d)
	maps.Copy(either, want)
	for _, key := range slices.Sorted(maps.Keys(either)) {
		if d[key] != want[key] {
			t.Fatalf("%s, %s differs%s", when, key, Difference(d[key], want[key]))
		}
	}
}

// Difference shows two texts, on lines of their own, around where they part.
func Difference(got, want string) string {
	const contextBytes = 200
	same := 0
	for same < min(len(got), len(want)) && got[same] == want[same] {
		same++
	}
	if same > contextBytes {
		got, want = "..."+got[same-contextBytes/2:], "..."+want[same-contextBytes/2:]
	}
	return fmt.Sprintf("\n got %.*s\nwant %.*s", 2*contextBytes, got, 2*contextBytes, want)
}
