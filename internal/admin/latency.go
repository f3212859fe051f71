package admin

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	cmd "redoubt/internal/command"
	"redoubt/internal/diagnosis"
	"redoubt/internal/resp"
)

func (a *Admin) latencyCommand() cmd.Spec {
	const flags, tips = operator | anyTime, "nondeterministic_output " + fromEachNode + "response_policy:special"
	return cmd.Spec{Name: "latency", Arity: -2, Summary: "Inspect delays.", Subcommands: []cmd.Spec{
		{Name: "latest", Arity: 2, Flags: flags, Tips: tips, Run: a.latencyLatest,
			Summary: "Return each event's latest and worst delay above latency-monitor-threshold."},
		{Name: "history", Arity: 3, Flags: flags, Tips: tips, Run: a.latencyHistory,
			Syntax: "event", Summary: "Return an event's last 160 delays."},
		{Name: "graph", Arity: 3, Flags: flags, Tips: tips, Run: a.latencyGraph,
			Syntax: "event", Summary: "Draw them."},
		{Name: "doctor", Arity: 2, Flags: flags, Tips: tips, Run: a.latencyDoctor,
			Summary: "Describe the delays in words."},
		{Name: "reset", Arity: -2, Flags: flags, Tips: fromEachNode + "response_policy:agg_sum", Run: a.latencyReset,
			Syntax: "[event [event ...]]", Summary: "Forget the delays of some events, or of all."},
		{Name: "histogram", Arity: -2, Flags: flags, Tips: tips, Run: a.latencyHistogram,
			Syntax: "[command [command ...]]", Summary: "Count the calls of commands by their time."},
	}}
}

func (a *Admin) latencyLatest(c *cmd.Context) error {
	all := a.Engine.Spikes.All()
	c.Reply.Array(len(all))
	for _, event := range slices.Sorted(maps.Keys(all)) {
		series := all[event]
		c.Reply.Array(4)
		c.Reply.BulkString(event)
		writeSpike(&c.Reply, series.Spikes[len(series.Spikes)-1])
		c.Reply.Int64(series.Worst.Milliseconds())
	}
	return nil
}

func writeSpike(w *resp.Writer, spike diagnosis.Spike) {
	w.Int64(spike.UnixSecond)
	w.Int64(spike.Took.Milliseconds())
}

func (a *Admin) latencyHistory(c *cmd.Context) error {
	spikes := a.Engine.Spikes.All()[string(c.Args[2])].Spikes
	c.Reply.Array(len(spikes))
	for _, spike := range spikes {
		c.Reply.Array(2)
		writeSpike(&c.Reply, spike)
	}
	return nil
}

func byLength(a, b diagnosis.Spike) int { return cmp.Compare(a.Took, b.Took) }

func (a *Admin) latencyGraph(c *cmd.Context) error {
	const barWidth = 50
	series, found := a.Engine.Spikes.All()[string(c.Args[2])]
	if !found {
		return cmd.Errorf("ERR No samples available for event '%s'", cmd.Quotable(c.Args[2]))
	}
	high, low := slices.MaxFunc(series.Spikes, byLength).Took, slices.MinFunc(series.Spikes, byLength).Took
	text := fmt.Appendf(nil, "%s - high %d ms, low %d ms (all time high %d ms)\n", c.Args[2], high.Milliseconds(), low.Milliseconds(), series.Worst.Milliseconds())
	for _, spike := range series.Spikes {
		text = fmt.Appendf(text, "%6d s ago %6d ms %s\n", time.Now().Unix()-spike.UnixSecond, spike.Took.Milliseconds(),
			strings.Repeat("#", int(barWidth*spike.Took/high)))
	}
	c.Reply.Verbatim(text)
	return nil
}

var advice = map[string]string{
	"command":      "SLOWLOG GET shows which commands were slow.",
	"fast-command": "Such commands are slow only with huge values, or when the process is short of CPU or is swapped out.",
	"expire-cycle": "Many keys expired at once. Clients were served meanwhile, but spreading the times would ease the load.",
}

func (a *Admin) latencyDoctor(c *cmd.Context) error {
	var text []byte
	all := a.Engine.Spikes.All()
	for _, event := range slices.Sorted(maps.Keys(all)) {
		text = fmt.Appendf(text, "%s: %d recent delays; the worst was %d ms. %s\n", event, len(all[event].Spikes), all[event].Worst.Milliseconds(), advice[event])
	}
	switch threshold := a.Settings.Current().LatencyThreshold; {
	case threshold == 0:
		text = append(text, "Delays are not being recorded. To record them: CONFIG SET latency-monitor-threshold 100\n"...)
	case len(all) == 0:
		text = fmt.Appendf(text, "Nothing has taken %v or more.\n", threshold)
	}
	c.Reply.Verbatim(text)
	return nil
}

func (a *Admin) latencyReset(c *cmd.Context) error {
	c.Reply.Int(a.Engine.Spikes.Reset(texts(c.Args[2:])...))
	return nil
}

func (a *Admin) latencyHistogram(c *cmd.Context) error {
	start, written := c.Reply.Mark(), 0
	write := func(spec *cmd.Spec) {
		if histogram := a.Engine.Histogram(spec); histogram.Count() > 0 {
			c.Reply.BulkString(spec.FullName)
			writeHistogram(&c.Reply, histogram)
			written++
		}
	}
	for _, spec := range a.named(c.Args) {
		if spec != nil {
			write(spec)
			for i := range spec.Subcommands {
				write(&spec.Subcommands[i])
			}
		}
	}
	c.Reply.Insert(start, func() { c.Reply.Map(written) })
	return nil
}

// writeHistogram gives running totals at each doubling of time that adds to them.
func writeHistogram(w *resp.Writer, histogram *diagnosis.Histogram) {
	w.Map(2)
	w.BulkString("calls")
	w.Int64(histogram.Count())
	w.BulkString("histogram_usec")
	start, steps := w.Mark(), 0
	for limit, total := 1024*time.Nanosecond, int64(0); total < histogram.Count(); limit *= 2 {
		if count := histogram.CountUpTo(limit); count > total {
			w.Int64(limit.Microseconds())
			w.Int64(count)
			total, steps = count, steps+1
		}
	}
	w.Insert(start, func() { w.Map(steps) })
}

func (a *Admin) latencySection(r *report) {
	percentiles := a.Settings.Current().LatencyPercentiles
	for _, spec := range a.Engine.Table().All() {
		histogram := a.Engine.Histogram(spec)
		if histogram.Count() == 0 || len(percentiles) == 0 {
			continue
		}
		var fields []string
		for _, percent := range percentiles {
			fields = append(fields, fmt.Sprintf("p%s=%.3f", strconv.FormatFloat(percent, 'f', -1, 64), float64(histogram.Percentile(percent))/1e3))
		}
		r.add("latency_percentiles_usec_"+spec.FullName, strings.Join(fields, ","))
	}
}
