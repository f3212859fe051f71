package test

import (
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"redoubt/test/harness"
)

var (
	recipeSession = regexp.MustCompile("(?s)```console\n(.*?)```")
	recipePrompt  = regexp.MustCompile(`^(127\.0\.0\.1:\d+)(\(TX\))?> (.*\n)$`)
	recipePause   = regexp.MustCompile(`^# (\d+) s later\n$`)
	streamID      = regexp.MustCompile(`\d{13}-\d+`)
)

// recipeStep is what one run of redis-cli is given and prints: a command, or a whole transaction.
type recipeStep struct {
	pause                  time.Duration // before it
	address, typed, output string
}

func parseRecipe(t *testing.T, text string) (steps []recipeStep) {
	t.Helper()
	var pause time.Duration
	for _, session := range recipeSession.FindAllStringSubmatch(text, -1) {
		for line := range strings.Lines(session[1]) {
			if prompt := recipePrompt.FindStringSubmatch(line); prompt != nil {
				if inTransaction := prompt[2] != ""; !inTransaction {
					steps, pause = append(steps, recipeStep{pause: pause, address: prompt[1]}), 0
				}
				steps[len(steps)-1].typed += prompt[3]
			} else if later := recipePause.FindStringSubmatch(line); later != nil {
				seconds, _ := strconv.Atoi(later[1])
				pause = time.Duration(seconds) * time.Second
			} else if !strings.HasPrefix(line, "#") {
				steps[len(steps)-1].output += line
			}
		}
	}
	if len(steps) == 0 || strings.Count(text, "```") != 2*strings.Count(text, "```console") {
		t.Fatal("the recipe has no session, or has code that is not one")
	}
	return steps
}

func TestEveryRecipeRunsAsPrinted(t *testing.T) {
	t.Parallel()
	harness.RedoubtOnly(t)
	recipes := strings.Split(readFile(t, "../docs/recipes.md"), "\n## ")[1:]
	if len(recipes) == 0 {
		t.Fatal("the page has no recipes")
	}
	for _, recipe := range recipes {
		title, text, _ := strings.Cut(recipe, "\n")
		t.Run(title, func(t *testing.T) {
			t.Parallel()
			servers := map[string]*harness.Server{}
			var ids []string // each that is printed, and then the one that the server's clock gave
			for _, step := range parseRecipe(t, text) {
				if servers[step.address] == nil {
					servers[step.address] = harness.Start(t)
				}
				time.Sleep(step.pause)
				got := servers[step.address].CLI(strings.NewReplacer(ids...).Replace(step.typed), "--no-raw")
				if strings.HasPrefix(step.typed, "XADD") && streamID.MatchString(got) {
					ids = append(ids, streamID.FindString(step.output), streamID.FindString(got))
				}
				if want := strings.NewReplacer(ids...).Replace(step.output); got != want {
					t.Fatalf("%sprints\n%sand not\n%s", step.typed, got, want)
				}
			}
		})
	}
}
