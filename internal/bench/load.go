package bench

import (
	"bytes"
	"context"
	"encoding/csv"
	"fmt"
	"math"
	"os/exec"
	"slices"
	"strconv"
)

const (
	loadProgram = "redis-benchmark"

	// randomNumber is what redis-benchmark replaces with twelve digits.
	randomNumber = "__rand_int__"
)

// numbered spells a name as redis-benchmark does when it draws i.
func numbered(prefix string, i int) string { return fmt.Sprintf("%s:%012d", prefix, i) }

// A load is one run of redis-benchmark.
type load struct {
	command        []string
	numbers        int // how many values randomNumber takes
	clients, depth int
	requests       int
}

type loadResult struct {
	requests                int
	perSecond, worstReplyMs float64
}

func (l load) run(ctx context.Context, s *server) (loadResult, error) {
	// redis-benchmark sends whole pipelines and counts whole milliseconds, so
	// the run is rounded to the one and kept long enough for the other.
	const minPipelines = 500
	requests := max(l.requests/l.depth, minPipelines) * l.depth

	cmd := exec.CommandContext(ctx, loadProgram, append([]string{
		"--csv", "-h", loopback, "-p", s.port,
		"-c", strconv.Itoa(l.clients), "-P", strconv.Itoa(l.depth),
		"-n", strconv.Itoa(requests), "-r", strconv.Itoa(l.numbers),
	}, l.command...)...)
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	err := startOnCore(cmd, s.host.loadCore)
	if err == nil {
		err = cmd.Wait()
	}
	if ctx.Err() != nil {
		return loadResult{}, context.Cause(ctx)
	}
	if err != nil {
		return loadResult{}, fmt.Errorf("%s: %w: %s", loadProgram, err, bytes.TrimSpace(stderr.Bytes()))
	}
	return parseLoadResult(stdout.Bytes(), requests)
}

func parseLoadResult(output []byte, requests int) (loadResult, error) {
	unusable := fmt.Errorf("%s (6.2 or later is needed) printed no usable figures: %q", loadProgram, output)
	table, err := csv.NewReader(bytes.NewReader(output)).ReadAll()
	if err != nil || len(table) != 2 {
		return loadResult{}, unusable
	}
	result := loadResult{requests: requests}
	for name, figure := range map[string]*float64{"rps": &result.perSecond, "max_latency_ms": &result.worstReplyMs} {
		column := slices.Index(table[0], name)
		if column < 0 {
			return loadResult{}, unusable
		}
		if *figure, err = strconv.ParseFloat(table[1][column], 64); err != nil || math.IsInf(*figure, 0) {
			return loadResult{}, unusable
		}
	}
	return result, nil
}
