package admin

import (
	"slices"
	"strings"

	cmd "redoubt/internal/command"
	"redoubt/internal/resp"
)

func (a *Admin) commandDocs(c *cmd.Context) error {
	specs := slices.DeleteFunc(a.named(c.Args), func(spec *cmd.Spec) bool { return spec == nil })
	c.Reply.Map(len(specs))
	for _, spec := range specs {
		writeDocs(&c.Reply, spec)
	}
	return nil
}

func writeDocs(w *resp.Writer, spec *cmd.Spec) {
	arguments := parseSyntax(spec.Syntax)
	w.BulkString(spec.FullName)
	w.Map(2 + min(len(arguments), 1) + min(len(spec.Subcommands), 1))
	w.BulkStrings("summary", spec.Summary, "group", spec.Group)
	writeArguments(w, arguments)
	if len(spec.Subcommands) > 0 {
		w.BulkString("subcommands")
		w.Map(len(spec.Subcommands))
		for i := range spec.Subcommands {
			writeDocs(w, &spec.Subcommands[i])
		}
	}
}

func writeArguments(w *resp.Writer, arguments []argument) {
	if len(arguments) == 0 {
		return
	}
	w.BulkString("arguments")
	w.Array(len(arguments))
	for _, arg := range arguments {
		fields := []string{"name", arg.name, "type", arg.kind}
		if arg.token != "" {
			fields = append(fields, "token", arg.token)
		}
		w.Map(len(fields)/2 + min(len(arg.flags), 1) + min(len(arg.parts), 1))
		w.BulkStrings(fields...)
		if len(arg.flags) > 0 {
			w.BulkString("flags")
			writeStatuses(w, "", arg.flags)
		}
		writeArguments(w, arg.parts)
	}
}

// argument is a part of a Spec's Syntax, in the form from which redis-cli makes its hints.
type argument struct {
	name, kind, token string
	flags             []string
	parts             []argument
}

var punctuation = strings.NewReplacer("[", " [ ", "]", " ] ", "<", " < ", ">", " > ")

// parseSyntax reads words, KEYWORDS, [options], <one | another> and "x [x ...]".
func parseSyntax(syntax string) []argument {
	words := strings.Fields(punctuation.Replace(syntax))
	return parseSequence(&words)
}

func parseSequence(words *[]string) (sequence []argument) {
	for len(*words) > 0 && !strings.ContainsAny((*words)[0], "]>|") {
		word := (*words)[0]
		*words = (*words)[1:]
		end := slices.Index(*words, "]")
		switch {
		case word == "[" && slices.Index(*words, "...") == end-1 && !slices.Contains((*words)[:end], "["):
			from := len(sequence) - (end - 1)
			repeated := combined("block", slices.Clone(sequence[from:]))
			repeated.flags = append(repeated.flags, "multiple")
			sequence, *words = append(sequence[:from], repeated), (*words)[end+1:]
		case word == "[":
			option := parseChoice(words)
			option.flags = append(option.flags, "optional")
			sequence = append(sequence, option)
		case word == "<":
			sequence = append(sequence, parseChoice(words))
		case word == strings.ToUpper(word):
			sequence = append(sequence, argument{name: strings.ToLower(word), kind: "pure-token", token: word})
		default:
			sequence = append(sequence, argument{name: word, kind: "string"})
		}
	}
	return sequence
}

// parseChoice reads up to and including a closing bracket.
func parseChoice(words *[]string) argument {
	var choices []argument
	for separator := "|"; separator == "|"; separator, *words = (*words)[0], (*words)[1:] {
		choices = append(choices, combined("block", parseSequence(words)))
	}
	return combined("oneof", choices)
}

func combined(kind string, parts []argument) argument {
	if len(parts) == 1 {
		return parts[0]
	}
	return argument{name: parts[0].name + "-" + kind, kind: kind, parts: parts}
}
