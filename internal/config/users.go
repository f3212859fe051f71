package config

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
)

const maxACLFileBytes = 16 << 20

// User is a "user" line. Package acl gives its rules their meaning.
type User struct {
	Name  string
	Rules []string
	Place string // where it was read, for errors
}

// Rename is a "rename-command" line. An empty To takes the command away.
type Rename struct{ From, To, Place string }

// Permission says which clients may do something dangerous.
type Permission string

// Allows reports whether a client may, given whether it is on this machine.
func (p Permission) Allows(isLocal bool) bool { return p == "yes" || p == "local" && isLocal }

func (l *loader) addUser(s *statement) error {
	if len(s.values) == 0 {
		return errors.New("a name is missing")
	}
	// A flag may give all of its words as one argument.
	if len(s.values) == 1 && strings.Contains(s.values[0], " ") {
		s.values = append(splitAtBlanks(s.values[0]), "")
	}
	l.config.Users = append(l.config.Users, User{s.values[0], s.values[1:], l.place})
	return nil
}

func (l *loader) addRename(s *statement) error {
	if len(s.values) != 2 {
		return errors.New(`expected a command and its new name, or "" to disable it`)
	}
	l.config.Renames = append(l.config.Renames, Rename{s.values[0], s.values[1], l.place})
	return nil
}

func splitAtBlanks(line string) []string {
	return strings.FieldsFunc(line, func(r rune) bool { return strings.ContainsRune(" \t\v\f\r\n", r) })
}

// ReadACLFile returns the users in an ACL file. As in Redis, and unlike in
// redis.conf, a quote there is a character like any other.
func ReadACLFile(path string) (users []User, err error) {
	file, err := openRegularFile(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	text, err := io.ReadAll(io.LimitReader(file, maxACLFileBytes+1))
	if err != nil {
		return nil, err
	}
	if len(text) > maxACLFileBytes {
		return nil, fmt.Errorf("%s is larger than %d MB", path, maxACLFileBytes>>20)
	}
	number := 0
	for line := range lines(text) {
		number++
		place := fmt.Sprintf("%s:%d", path, number)
		if line, err = content(line); err != nil {
			return nil, fmt.Errorf("%s: %w", place, err)
		}
		switch fields := splitAtBlanks(line); {
		case len(fields) == 0:
		case len(fields) < 2 || !strings.EqualFold(fields[0], "user"):
			return nil, fmt.Errorf("%s should start with user keyword followed by the username", place)
		default:
			users = append(users, User{fields[1], fields[2:], place})
		}
	}
	return users, nil
}

// WriteACLFile replaces an ACL file, durably and in one step. No name or rule may have a blank in it.
func WriteACLFile(path string, users []User) error {
	var text []byte
	for _, user := range users {
		text = fmt.Appendln(text, "user", user.Name, strings.Join(user.Rules, " "))
	}
	if len(text) > maxACLFileBytes {
		return fmt.Errorf("%s would be larger than %d MB, and would not load", path, maxACLFileBytes>>20)
	}
	return ReplaceFile(path, text)
}

// openRegularFile looks first, since opening a pipe would wait for a writer.
func openRegularFile(path string) (*os.File, error) {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a regular file", path)
	}
	return os.Open(path)
}
