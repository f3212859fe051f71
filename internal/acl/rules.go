package acl

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"

	"redoubt/internal/command"
	"redoubt/internal/words"
)

// A fault is what is wrong with a rule or a name, in Redis's words where it has any.
type fault string

func (f fault) Error() string { return string(f) }

const (
	errSyntax         fault = "Syntax error"
	errUnknownName    fault = "Unknown command or category name in ACL"
	errNestedArgument fault = "Allowing first-arg of a subcommand is not supported"
	errNoSuchPassword fault = "The password you are trying to remove from the user does not exist"
	errBadHash        fault = "The password hash must be exactly 64 characters and contain only lowercase hexadecimal characters"
	errUnclosed       fault = "Unmatched parenthesis in selector definition"
	errBlankInName    fault = "Usernames can't contain spaces or null characters"
	errEmptyName      fault = "Usernames can't be empty"
	errAfterAllKeys   fault = "Adding a pattern after the * pattern (or the 'allkeys' flag) is not valid and does not have any effect. " +
		"Try 'resetkeys' to start with an empty list of patterns"
	errAfterAllChannels fault = "Adding a pattern after the * pattern (or the 'allchannels' flag) is not valid and does not have any effect. " +
		"Try 'resetchannels' to start with an empty list of channels"
)

// A ruleError is the first bad rule of a list.
type ruleError struct {
	index int
	rule  string
	cause error
}

func (e *ruleError) Error() string {
	rule := command.Quotable([]byte(e.rule))
	if e.cause == errUnclosed { //nolint:errorlint // never wrapped
		return fmt.Sprintf("Unmatched parenthesis in acl selector starting at '%s'.", rule)
	}
	return fmt.Sprintf("Error in ACL SETUSER modifier '%s': %v", rule, e.cause)
}

// discreetly describes the error for a log. Any rule but a command's may be a mistyped password.
func (e *ruleError) discreetly() error {
	if e.cause == errUnknownName && e.rule[0] != '(' { //nolint:errorlint // never wrapped
		return fmt.Errorf("rule %d (%s): %w", e.index+1, words.Quote(e.rule), e.cause)
	}
	return fmt.Errorf("rule %d: %w", e.index+1, e.cause)
}

func hasBlank(text string) bool { return strings.ContainsAny(text, " \t\n\v\f\r\x00") }

func checkName(name string) error {
	switch {
	case name == "":
		return errEmptyName // a file could not hold it
	case hasBlank(name):
		return errBlankInName
	}
	return nil
}

// An editor applies rules.
type editor struct {
	table       *command.Table
	allChannels bool // what a new selector starts with
}

func (e editor) newSelector() *Selector { return &Selector{allChannels: e.allChannels} }

func (e editor) newUser(name string) *User {
	return &User{name: name, selectors: []*Selector{e.newSelector()}}
}

// edit returns what the rules make of a user.
func (e editor) edit(original *User, rules []string) (*User, *ruleError) {
	joined, err := joinSelectors(rules)
	if err != nil {
		return nil, err
	}
	u := *original
	u.passwords, u.selectors = slices.Clone(u.passwords), slices.Clone(u.selectors)
	u.selectors[0] = u.selectors[0].clone()
	for i, rule := range joined {
		if err := e.apply(&u, rule); err != nil {
			return nil, &ruleError{i, rule, err}
		}
	}
	u.passwords = distinct(u.passwords)
	u.selectors[0].settle(e.table)
	return &u, nil
}

// joinSelectors makes one rule of each run of words in parentheses.
func joinSelectors(rules []string) (joined []string, err *ruleError) {
	for len(rules) > 0 {
		length := 1
		if strings.HasPrefix(rules[0], "(") {
			length = 1 + slices.IndexFunc(rules, func(rule string) bool { return strings.HasSuffix(rule, ")") })
		}
		if length == 0 {
			return nil, &ruleError{len(joined), rules[0], errUnclosed}
		}
		joined, rules = append(joined, strings.Join(rules[:length], " ")), rules[length:]
	}
	return joined, nil
}

// parenthesize is the reverse. Quotes count within parentheses, so they protect
// a rule that has a quote of its own or that would end the selector early.
func parenthesize(rules []string) []string {
	for i, rule := range rules {
		if strings.ContainsAny(rule, `"'`) {
			rules[i] = words.Quote(rule)
		} else if strings.HasSuffix(rule, ")") {
			rules[i] = "'" + rule + "'"
		}
	}
	rules[0] = "(" + rules[0]
	rules[len(rules)-1] += ")"
	return rules
}

func (e editor) apply(u *User, rule string) error {
	switch keyword := command.Lower([]byte(rule)); keyword {
	case "":
	case "on", "off":
		u.enabled = keyword == "on"
	case "skip-sanitize-payload", "sanitize-payload":
		u.skipsSanitize = keyword == "skip-sanitize-payload"
	case "nopass", "resetpass":
		u.noPassword, u.passwords = keyword == "nopass", nil
	case "clearselectors":
		u.selectors = u.selectors[:1]
	case "reset":
		*u = *e.newUser(u.name)
	default:
		switch rule[0] {
		case '>', '<', '#', '!':
			return u.applyPassword(rule[0], rule[1:])
		case '(':
			return e.addSelector(u, rule[1:len(rule)-1])
		}
		return u.selectors[0].apply(rule, e.table)
	}
	return nil
}

func (u *User) applyPassword(sign byte, text string) error {
	password := sha256.Sum256([]byte(text))
	if sign == '#' || sign == '!' {
		decoded, err := hex.DecodeString(text)
		if err != nil || len(decoded) != len(password) || text != strings.ToLower(text) {
			return errBadHash
		}
		password = digest(decoded)
	}
	switch {
	case sign == '>' || sign == '#':
		u.noPassword, u.passwords = false, append(u.passwords, password)
	case !slices.Contains(u.passwords, password):
		return errNoSuchPassword
	default:
		u.passwords = slices.DeleteFunc(u.passwords, func(other digest) bool { return other == password })
	}
	return nil
}

func (e editor) addSelector(u *User, text string) error {
	rules, err := words.Split([]byte(text))
	if err != nil {
		return errSyntax
	}
	s := e.newSelector()
	for _, rule := range rules {
		if err := s.apply(string(rule), e.table); err != nil {
			return err
		}
	}
	s.settle(e.table)
	u.selectors = append(u.selectors, s)
	return nil
}
