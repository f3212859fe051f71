package config

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// defaultUser accepts the one "user" line that restricts nothing. Redis's
// CONFIG REWRITE adds it to every file, with the hash of requirepass if any:
//
//	user default on #5e88... ~* &* +@all
type defaultUser struct {
	demanded []string        // the hashes in user lines
	known    map[string]bool // the hash of each requirepass
}

func (u *defaultUser) describe(values []string) error {
	var rules []string
	credentials := 0
	for _, rule := range values {
		switch {
		case strings.HasPrefix(rule, "#"):
			u.demanded = append(u.demanded, rule)
			credentials++
		case rule == "nopass":
			credentials++
		case rule != "&*" && rule != "sanitize-payload" && rule != "alldbs":
			rules = append(rules, rule)
		}
	}
	if credentials != 1 || !slices.Equal(rules, []string{"default", "on", "~*", "+@all"}) {
		return errors.New("ACL rules are not supported yet, and unsafe to ignore: use requirepass")
	}
	return nil
}

func (u *defaultUser) notePassword(password string) {
	if u.known == nil {
		u.known = make(map[string]bool)
	}
	u.known[fmt.Sprintf("#%x", sha256.Sum256([]byte(password)))] = true
}

// check waits for the last statement, as the two lines come in either order.
func (u *defaultUser) check(password string) error {
	if slices.ContainsFunc(u.demanded, func(hash string) bool { return password == "" || !u.known[hash] }) {
		return errors.New(`the line "user default" has a password that requirepass does not give, ` +
			"and ACL rules are not supported yet: set requirepass and remove that line")
	}
	return nil
}
