package bench

import (
	"slices"
	"testing"
)

func TestRowComparesWithTheBestPeer(t *testing.T) {
	for name, test := range map[string]struct {
		metric  metric
		samples [][]float64
		want    []string
	}{
		"higher is better": {
			perSecond, [][]float64{{3000, 9000, 6000}, {1000, 1000, 8000}, {3000, 3000, 4000}},
			[]string{"6000", "1000", "3000", "2.00", "1.00 to 3.00"},
		},
		"lower is better, even rounds": {
			bytesPerKey, [][]float64{{40, 60}, {100, 100}, {70, 90}},
			[]string{"50.0", "100.0", "80.0", "1.60", "1.50 to 1.75"},
		},
		"no growth": {
			bytesPerKey, [][]float64{{0}, {5}},
			[]string{"0.0", "5.0", "too small to measure", ""},
		},
	} {
		if got := (row{metric: test.metric, samples: test.samples}).cells()[2:]; !slices.Equal(got, test.want) {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}

func TestEachPeerGetsARatioWhereAsked(t *testing.T) {
	samples := [][]float64{{10}, {80}, {15}}
	c := comparison{versions: []string{"Ours", "Slow", "Quick"}, rows: []row{
		{trial: "plain", metric: moveMs, samples: samples},
		{trial: "move", metric: moveMs, samples: samples, comparesEachPeer: true},
	}}
	want := "\n| Trial | Measure | Ratio against Slow | Ratio against Quick |\n|---|---|--:|--:|\n| move | time to move, ms | 8.00 | 1.50 |\n"
	if got := c.ratiosByPeer(); got != want {
		t.Errorf("got %s", got)
	}
}

func TestCommandLinesStayText(t *testing.T) {
	got, want := escape("a|b <i>\n# [x](y) `z` \\"), "a\\|b \\<i\\> # \\[x\\](y) \\`z\\` \\\\"
	if got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
