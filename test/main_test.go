// Package test holds black-box tests of the redoubt binary. docs/testing.md
// says how to run them, record transcripts and replay a seed.
package test

import (
	"flag"
	"testing"

	"redoubt/test/harness"
)

var (
	record = flag.Bool("record", false, "rewrite the transcripts' replies from Redis 7.2")
	seed   = flag.Uint64("seed", 1, "the seed of the random tests")
	rules  = flag.String("grammar", "commands/*.txt", "the files in grammar that differential runs draw from")
	length = flag.Int("length", 12000, "how many commands each differential run sends")
)

// durable spells out Redoubt's defaults, so that Redis can stand in for it.
var durable = []string{"--appendonly", "yes", "--appendfsync", "always", "--save", ""}

func TestMain(m *testing.M) { harness.Main(m) }
