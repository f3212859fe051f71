package admin

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	cmd "redoubt/internal/command"
	"redoubt/internal/config"
	"redoubt/internal/dataset"
	"redoubt/internal/engine"
)

var update = flag.Bool("update", false, "rewrite docs/commands.md from the command table")

func allCommands(t *testing.T) []*cmd.Spec {
	t.Helper()
	settings, err := config.Load(nil)
	if err != nil {
		t.Fatal(err)
	}
	a := Admin{Data: dataset.New(settings)}
	return engine.New(engine.Parts{Data: a.Data, Settings: settings}, a.Families()...).Table().All()
}

func TestReferenceListsEveryCommand(t *testing.T) {
	const path = "../../docs/commands.md"
	rows := map[string][]string{}
	for _, spec := range allCommands(t) {
		if spec.Run != nil && spec.Group != "cluster" { // which only refuses
			usage := strings.TrimSpace(strings.ToUpper(strings.ReplaceAll(spec.FullName, "|", " ")) + " " + spec.Syntax)
			rows[spec.Group] = append(rows[spec.Group], fmt.Sprintf("| `%s` | %s |\n", strings.ReplaceAll(usage, "|", `\|`), spec.Summary))
		}
	}
	const heading = "<!-- The rest is made by: go test ./internal/admin -update -->\n"
	page, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	want, _, _ := strings.Cut(string(page), heading)
	want += heading
	for _, group := range slices.Sorted(maps.Keys(rows)) {
		slices.Sort(rows[group])
		want += "\n## " + group + "\n\n| Command | Does |\n|---|---|\n" + strings.Join(rows[group], "")
	}
	if *update {
		err = os.WriteFile(path, []byte(want), 0o644)
	} else if string(page) != want {
		err = fmt.Errorf("%s is out of date: run go test ./internal/admin -update", path)
	}
	if err != nil {
		t.Error(err)
	}
}

func TestSyntaxSurvivesParsing(t *testing.T) {
	for _, spec := range allCommands(t) {
		if got := renderAll(parseSyntax(spec.Syntax), " "); got != spec.Syntax {
			t.Errorf("%s\n got %s\nwant %s", spec.FullName, got, spec.Syntax)
		}
	}
}

func renderAll(arguments []argument, separator string) string {
	var texts []string
	for _, arg := range arguments {
		texts = append(texts, render(arg))
	}
	return strings.Join(texts, separator)
}

func render(arg argument) string {
	text := map[string]string{
		"string": arg.name, "pure-token": arg.token, "block": renderAll(arg.parts, " "), "oneof": renderAll(arg.parts, " | "),
	}[arg.kind]
	if slices.Contains(arg.flags, "multiple") {
		text += " [" + text + " ...]"
	}
	switch {
	case slices.Contains(arg.flags, "optional"):
		return "[" + text + "]"
	case arg.kind == "oneof":
		return "<" + text + ">"
	}
	return text
}
