package test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"redoubt/test/harness"
)

// clusterApp is a program in test/apps that works in rounds. In each it finds the last round's values, writes
// new ones, and tries pipelines and scripts. Once the file at CALM exists, it scans all primaries for its keys and ends.
type clusterApp struct {
	t      *testing.T
	output string
	ended  chan error
}

func startClusterApp(app application, calm string) *clusterApp {
	a := &clusterApp{t: app.t, output: filepath.Join(app.t.TempDir(), "output"), ended: make(chan error, 1)}
	output, err := os.Create(a.output)
	harness.Check(a.t, err)
	command := app.command(a.t.Context(), app.script)
	command.Env, command.Stdout, command.Stderr = append(command.Env, "CALM="+calm), output, output
	harness.Check(a.t, command.Start())
	harness.Check(a.t, output.Close())
	go func() { a.ended <- command.Wait() }()
	return a
}

func (a *clusterApp) awaitRounds() {
	a.t.Helper()
	rounds := func() int { return strings.Count(readFile(a.t, a.output), "round\n") }
	before := rounds()
	harness.Eventually(a.t, "some rounds", func() bool {
		if len(a.ended) > 0 {
			a.t.Fatalf("the application has ended:\n%s", strings.ReplaceAll(readFile(a.t, a.output), "round\n", ""))
		}
		return rounds() >= before+3
	})
}

func (a *clusterApp) expectEnd(want string) {
	a.t.Helper()
	harness.Eventually(a.t, "the application to end", func() bool { return len(a.ended) > 0 })
	if got, err := strings.ReplaceAll(readFile(a.t, a.output), "round\n", ""), <-a.ended; err != nil || got != want {
		a.t.Errorf("the application has ended with %v, and printed:\n%s", err, got)
	}
}

func TestClusterClientsOutlastFailoversAndARebalance(t *testing.T) {
	awaitGroupPlace(t)
	c := harness.NewCluster(t, 2, 1)
	python := application{t, "python3", "cluster_app.py", c.Members[0].Server}
	node := application{t, "node", "cluster_app.js", c.Members[0].Server}
	python.require("-c", "import redis")
	node.require("-e", "require.resolve('ioredis')")
	c.Start()
	calm := filepath.Join(t.TempDir(), "calm")
	apps := []*clusterApp{startClusterApp(python, calm), startClusterApp(node, calm)}
	for _, disturb := range []func(){
		func() {},
		func() { c.Replicas(c.Owner(0))[0].Do("CLUSTER", "FAILOVER") },
		func() { c.Owner(16383).Kill() },
		func() { c.Start().AddSpares(2) },
		func() {
			c.Owner(0).Do("GROUP", "REBALANCE")
			c.AwaitWhole()
		},
	} {
		disturb()
		for _, app := range apps {
			app.awaitRounds()
		}
	}
	c.AwaitWhole()
	writeFile(t, calm, "")
	for _, app := range apps {
		app.expectEnd("scanned 3\n")
	}
}
