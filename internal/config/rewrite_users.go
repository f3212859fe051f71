package config

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"redoubt/internal/words"
)

// Users is the users of the running server, which ACL SETUSER changes behind the Config's back.
type Users interface {
	Definitions() []User

	// IsImplied reports whether a user needs no line.
	IsImplied(User) bool

	// Agree reports whether two lines make the same user.
	Agree(a, b User) bool
}

// updateUsers leaves one right line for each user.
func (doc *document) updateUsers(users Users) error {
	unwritten := make(map[string]User)
	for _, user := range users.Definitions() {
		unwritten[user.Name] = user
	}
	// A second line for a user would stop the next start, so an included one cannot be overruled.
	for _, written := range doc.includedUsers {
		if wanted, exists := unwritten[written.Name]; !exists || !users.Agree(written, wanted) {
			return fmt.Errorf("%s: the user %s has changed, but included files are never written; edit that line", written.Place, words.Quote(written.Name))
		}
		delete(unwritten, written.Name)
	}
	for _, written := range doc.users {
		switch wanted, exists := unwritten[written.Name]; {
		case exists && users.Agree(written.User, wanted):
		case exists && !users.IsImplied(wanted):
			doc.replace(written.line, []string{wanted.render()})
		default:
			doc.replace(written.line, nil)
		}
		delete(unwritten, written.Name)
	}
	var additions []string
	for _, name := range slices.Sorted(maps.Keys(unwritten)) {
		if user := unwritten[name]; !users.IsImplied(user) {
			additions = append(additions, user.render())
		}
	}
	doc.add(additions)
	return nil
}

type userLine struct {
	User
	line int
}

func (u User) render() string {
	line := []string{"user", words.Quote(u.Name)}
	for _, rule := range u.Rules {
		if isHash := strings.HasPrefix(rule, "#"); !isHash {
			rule = words.Quote(rule)
		}
		line = append(line, rule)
	}
	return strings.Join(line, " ")
}
