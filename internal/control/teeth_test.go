package control_test

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// A mutant takes one rule out of a copy of the source, in which MUTANT tells whether it is that one's turn.
type mutant struct{ name, file, from, to string }

var clusterMutants = []mutant{
	{"wait_for_the_abort", "moves.go", "d != nil && d.end == nil {\n\t\td.isSealed, d.end", "d != nil && (MUTANT || d.end == nil) {\n\t\td.isSealed, d.end"},
	{"epochs_of_a_move", "change.go", "return next.Shards[move.From].Epoch != move.FromEpoch || next.Shards[move.To].Epoch != move.ToEpoch",
		"return !MUTANT && (next.Shards[move.From].Epoch != move.FromEpoch || next.Shards[move.To].Epoch != move.ToEpoch)"},
	{"incarnation_of_a_reassigned_node", "change.go", "to, node.Reassignments+1\n", `to, node.Reassignments+1
		if MUTANT {
			node.Reassignments--
		}
	`},
}

var groupMutants = []mutant{
	{
		"fencing_of_echoes", "beats.go", "	case shard == nil || !m.isMate(from.ID) ||",
		`	case MUTANT && shard != nil && beat.Epoch < shard.Epoch && beat.Echo == 0:
			echo := m.ownBeat()
			echo.Epoch, echo.Echo = beat.Epoch, beat.SentAt
			m.send(from.ID, Message{Beat: echo})
		case shard == nil || !m.isMate(from.ID) ||`,
	},
	{"fencing_of_the_record", "change.go", "	if !t.hasShard(c.Index) ||", `
		if MUTANT && t.Shards[c.Index].Epoch > c.Next.Epoch {
			c.Next.Version = t.Shards[c.Index].Version
		}
		if !t.hasShard(c.Index) ||`},
	{"fencing_of_a_restarted_primary", "machine.go", "shard.Epoch > m.spentEpoch {", "(MUTANT || shard.Epoch > m.spentEpoch) {"},
	{"lease_wait", "primary.go", "if !shard.Planned {", "if !shard.Planned && !MUTANT {"},
	{"admission_wait", "primary.go", "joiner != nil {\n\t\treturn append(", "joiner != nil && !MUTANT {\n\t\treturn append("},
	{"drop_order", "primary.go", "	return m.shard().InSync\n", `
		if c := m.leadership.undecided; MUTANT && c != nil {
			return c.Shard.Next.InSync
		}
		return m.shard().InSync
	`},
}

// buildMutants compiles these tests once, with all the mutants in them.
func buildMutants(t *testing.T) (binary string) {
	dir, copies := t.TempDir(), make(map[string]string)
	write := func(name string, content []byte) string {
		path := filepath.Join(dir, name)
		if err := os.WriteFile(path, content, 0o600); err != nil {
			t.Fatal(err)
		}
		return path
	}
	copies["mutant.go"] = write("mutant.go", []byte(`package control; import "os"; var mutant = os.Getenv("MUTANT")`))
	for _, m := range slices.Concat(groupMutants, clusterMutants) {
		path, isCopied := copies[m.file]
		if !isCopied {
			path = m.file
		}
		source, err := os.ReadFile(path)
		if err != nil || strings.Count(string(source), m.from) != 1 {
			t.Fatalf("mutant %s needs %s to have this exactly once (%v):\n%s", m.name, m.file, err, m.from)
		}
		to := strings.ReplaceAll(m.to, "MUTANT", `(mutant == "`+m.name+`")`)
		copies[m.file] = write(m.file, []byte(strings.Replace(string(source), m.from, to, 1)))
	}
	overlay, err := json.Marshal(map[string]any{"Replace": copies})
	if err != nil {
		t.Fatal(err)
	}
	binary = filepath.Join(dir, "mutants.test")
	build := exec.CommandContext(t.Context(), "go", "test", "-c", "-vet=off", "-overlay", write("overlay.json", overlay), "-o", binary)
	if output, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v:\n%s", err, output)
	}
	return binary
}

func TestTheSimulationHasTeeth(t *testing.T) {
	binary, violation := buildMutants(t), regexp.MustCompile(`seed=\d+ .*\n.*VIOLATION.*`)
	for _, m := range slices.Concat(groupMutants, clusterMutants) {
		t.Run(m.name, func(t *testing.T) {
			test := "TestSimulation"
			if slices.Contains(clusterMutants, m) {
				test = "TestClusterSimulation"
			}
			run := exec.CommandContext(t.Context(), binary, "-test.run=^"+test+"$", "-test.failfast")
			run.Env = append(os.Environ(), "MUTANT="+m.name)
			output, err := run.CombinedOutput()
			found := violation.Find(output)
			if found == nil {
				t.Fatalf("the usual seeds find no violation (%v):\n%.1000s", err, output)
			}
			t.Logf("%s", found)
		})
	}
}
