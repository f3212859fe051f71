package test

import (
	"slices"
	"strings"
	"testing"

	"redoubt/test/harness"
)

// The positions of fields in an entry of COMMAND INFO.
const (
	arityField       = 1
	categoriesField  = 6
	keySpecsField    = 8
	subcommandsField = 9
)

func TestEveryCommandHasTranscripts(t *testing.T) {
	t.Parallel()
	harness.RedoubtOnly(t)
	replies := map[string][]string{}
	for _, file := range loadTranscripts(t) {
		for _, step := range file.Steps {
			for words := 1; words <= min(2, len(step.Args)); words++ {
				name := strings.ToLower(strings.Join(step.Args[:words], "|"))
				replies[name] = append(replies[name], step.Replies[2])
			}
		}
	}
	c := harness.Start(t).Connect()
	for _, name := range commandList(t, c) {
		require := func(what string, matches func(reply string) bool) {
			if !slices.ContainsFunc(replies[name], matches) {
				t.Errorf("no transcript shows %s %s", name, what)
			}
		}
		info := c.Must("COMMAND", "INFO", name).Items[0].Items
		arity, words := info[arityField].Int(), int64(len(strings.Split(name, "|")))
		if needsConfigFile := name == "config|rewrite"; len(info[subcommandsField].Items) == 0 && !needsConfigFile {
			require("at work", func(reply string) bool { return !strings.HasPrefix(reply, "-") })
		}
		if arity != -words {
			require("with the wrong arity", func(reply string) bool { return strings.HasPrefix(reply, "-ERR wrong number of arguments") })
		}
		if mindsTypes(name, info[categoriesField].Texts()) {
			require("on the wrong type", func(reply string) bool {
				return strings.HasPrefix(reply, "-WRONGTYPE") || name == "lcs" && strings.Contains(reply, "must contain string")
			})
		}
	}
}

func mindsTypes(name string, categories []string) bool {
	indifferent := []string{"mget", "mset", "msetnx", "psetex", "setex", "setnx"}
	return !slices.Contains(indifferent, name) && slices.ContainsFunc(categories, func(category string) bool {
		return slices.Contains([]string{"@string", "@hash", "@list", "@set", "@sortedset"}, category)
	})
}

func commandList(t *testing.T, c *harness.Client) []string {
	t.Helper()
	names := c.Must("COMMAND", "LIST").Texts()
	if !slices.Contains(names, "get") || !slices.Contains(names, "config|get") {
		t.Fatalf("COMMAND LIST lacks get or config|get: %q", names)
	}
	return names
}

func TestCommandInfoEqualsRedis(t *testing.T) {
	t.Parallel()
	redis, ours := harness.Redis(t).New(t).Start().Connect(), harness.Start(t).Connect()
	for _, protocol := range []string{"2", "3"} {
		redis.Must("HELLO", protocol)
		ours.Must("HELLO", protocol)
		for _, name := range commandList(t, ours) {
			if got, want := commandInfo(ours, name), commandInfo(redis, name); got != want {
				t.Errorf("RESP%s: COMMAND INFO %s%s", protocol, name, harness.Difference(got, want))
			}
		}
		if t.Failed() {
			return // The next protocol would say it all again.
		}
	}
}

// commandInfo leaves out notes, which are prose, and subcommands, which
// COMMAND LIST names one by one.
func commandInfo(c *harness.Client, name string) string {
	info := c.Must("COMMAND", "INFO", name).Items[0]
	if len(info.Items) > subcommandsField {
		info.Items[subcommandsField].Items = nil
		specs := info.Items[keySpecsField].Items
		for i, spec := range specs {
			if len(spec.Items) > 0 && spec.Items[0].Text == "notes" {
				specs[i].Items = spec.Items[2:]
			}
		}
	}
	return info.String()
}

// Every command of the transcripts, the malformed ones too, is a test of key finding.
func TestCommandGetKeysEqualsRedis(t *testing.T) {
	t.Parallel()
	redis, ours := harness.Redis(t).New(t).Start().Connect(), harness.Start(t).Connect()
	for _, file := range loadTranscripts(t) {
		for _, step := range file.Steps {
			for _, subcommand := range []string{"GETKEYS", "GETKEYSANDFLAGS"} {
				args := append([]string{"COMMAND", subcommand}, step.Args...)
				if got, want := ours.Do(args...).String(), redis.Do(args...).String(); got != want {
					t.Errorf("%s%s", harness.Quote(args), harness.Difference(got, want))
				}
			}
		}
	}
}
