package bench

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"
)

func (c *comparison) markdown() string {
	var page strings.Builder
	h := c.host
	fmt.Fprintf(&page, "- Machine: %s, %d cores, %s; data on %s\n", escape(h.processor), h.cores, escape(h.kernel), h.fileSystem)
	fmt.Fprintf(&page, "- Load: %s on core %d over loopback TCP, with %d-byte values; each server on core %d\n",
		escape(c.loadVersion), h.loadCore, valueBytes, h.serverCore)
	if slices.Contains(c.config.Suites, groupSuite) {
		page.WriteString("- Three nodes: our own load, with nothing pinned; Redoubt as a group, and any other " +
			"with two replicas, appendfsync always, and WAIT 2 0 at the end of each pipeline\n")
	}
	fmt.Fprintf(&page, "- Rounds: %d, at scale %g\n", c.config.Rounds, c.config.Scale)

	heading := []string{"Trial", "Measure"}
	for i, commandLine := range c.config.Servers {
		role := "Ours"
		if i > 0 {
			role = fmt.Sprint("Peer ", i)
		}
		name := role + ": " + escape(c.versions[i])
		fmt.Fprintf(&page, "- %s, started as %s\n", name, escape(commandLine))
		heading = append(heading, name)
	}
	heading = append(heading, "Ratio", "Range")

	page.WriteString("\nFigures are medians. The ratio is ours against the best peer, and above 1 is better;\n" +
		"the range is that ratio's lowest and highest in a single round.\n\n")
	page.WriteString(tableLine(heading))
	page.WriteString("|---|---|" + strings.Repeat("--:|", len(heading)-2) + "\n")
	for _, row := range c.rows {
		page.WriteString(tableLine(row.cells()))
	}
	return page.String()
}

func (r row) cells() []string {
	cells := []string{r.trial, r.metric.unit}
	for _, median := range r.medians() {
		decimals := 1
		if median >= 1000 {
			decimals = 0
		}
		cells = append(cells, fmt.Sprintf("%.*f", decimals, median))
	}
	ratio, lowest, highest := r.advantage()
	if math.IsNaN(lowest) {
		return append(cells, "too small to measure", "")
	}
	return append(cells, fmt.Sprintf("%.2f", ratio), fmt.Sprintf("%.2f to %.2f", lowest, highest))
}

func tableLine(cells []string) string { return "| " + strings.Join(cells, " | ") + " |\n" }

var markup = regexp.MustCompile("[][\\\\`*_<>|&~$]")

// escape keeps text from turning into Markdown or breaking a line.
func escape(text string) string {
	return markup.ReplaceAllString(strings.Join(strings.Fields(text), " "), `\$0`)
}
