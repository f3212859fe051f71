// Package acl decides what each user may do, by Redis's rules.
//
// What a command needs comes from its Spec alone, so a new command is guarded
// as soon as it is declared.
//
// A User never changes. Rules are applied to a copy, which replaces the original
// in its Account only if all of them are valid; a connection holds the Account,
// and so sees the whole of a change with its next command. Editing users in
// place would need a lock on the path of every command.
//
// What a User says of itself gives the same User when it is read again, whatever
// its patterns contain. Only the error of SetUser may quote a password.
package acl

import (
	"crypto/sha256"
	"crypto/subtle"
	"encoding/hex"
	"slices"
	"strings"
)

// DefaultUser is who a connection is until it authenticates.
const DefaultUser = "default"

type digest = [sha256.Size]byte

// User is one user's passwords and rights at one moment.
type User struct {
	name          string
	enabled       bool
	noPassword    bool
	skipsSanitize bool // kept for files; payloads are always checked
	passwords     []digest

	// A request must pass one of these. The first has the rules outside parentheses.
	selectors []*Selector
}

// Name returns the user's name.
func (u *User) Name() string { return u.name }

// HasNoPassword reports whether any password will do.
func (u *User) HasNoPassword() bool { return u.noPassword }

// Accepts reports whether the password lets one in. Its time does not depend on
// which of the user's passwords matches, or on how nearly.
func (u *User) Accepts(password []byte) bool {
	given, matches := sha256.Sum256(password), 0
	for i := range u.passwords {
		matches |= subtle.ConstantTimeCompare(given[:], u.passwords[i][:])
	}
	return u.enabled && (u.noPassword || matches == 1)
}

// Flags returns the rules that are about neither a password nor a right.
func (u *User) Flags() []string {
	flags := []string{choose(u.enabled, "on", "off")}
	if u.noPassword {
		flags = append(flags, "nopass")
	}
	return append(flags, choose(u.skipsSanitize, "skip-sanitize-payload", "sanitize-payload"))
}

// Hashes returns the SHA-256 of each password, in hexadecimal.
func (u *User) Hashes() []string {
	hashes := make([]string, len(u.passwords))
	for i := range u.passwords {
		hashes[i] = hex.EncodeToString(u.passwords[i][:])
	}
	return hashes
}

// Selectors returns the user's own rights, and then those in parentheses.
func (u *User) Selectors() (root *Selector, others []*Selector) {
	return u.selectors[0], u.selectors[1:]
}

// Rules returns the words that make a new user into this one. None has a blank in it.
func (u *User) Rules() []string {
	rules := u.Flags()
	for _, hash := range u.Hashes() {
		rules = append(rules, "#"+hash)
	}
	rules = append(rules, u.selectors[0].rules()...)
	for _, s := range u.selectors[1:] {
		rules = append(rules, parenthesize(s.rules())...)
	}
	return rules
}

// String returns the user's line in ACL LIST.
func (u *User) String() string { return "user " + u.name + " " + strings.Join(u.Rules(), " ") }

func (u *User) isUnrestricted() bool {
	return slices.ContainsFunc(u.selectors, func(s *Selector) bool { return s.allKeys && s.allChannels && s.commands.isAll() })
}

func choose(condition bool, yes, no string) string {
	if condition {
		return yes
	}
	return no
}

// distinct keeps the first of each value. Doing so once, after all the rules,
// keeps a long list of them linear.
func distinct[T comparable](values []T) (kept []T) {
	seen := make(map[T]bool, len(values))
	for _, value := range values {
		if !seen[value] {
			seen[value], kept = true, append(kept, value)
		}
	}
	return kept
}
