package acl

import (
	"fmt"
	"slices"

	"redoubt/internal/config"
)

// Load replaces every user, or none if a definition is bad. Only the default
// user keeps its account.
func (r *Registry) Load(definitions []config.User) error {
	users := make(map[string]*User)
	for _, definition := range definitions {
		if users[definition.Name] != nil {
			return fmt.Errorf("%s: Duplicate user '%s' found", definition.Place, definition.Name)
		}
		user, err := r.define(definition)
		if err != nil {
			return fmt.Errorf("%s: %w", definition.Place, err)
		}
		users[definition.Name] = user
	}
	// Redis drops requirepass in both cases, and so leaves a server open whose operator has set a password.
	if standard := users[DefaultUser]; standard == nil {
		users[DefaultUser] = r.impliedDefault()
	} else if standard.noPassword {
		users[DefaultUser] = r.withPassword(standard, r.settings().RequirePass)
	}

	r.mu.Lock()
	defer r.mu.Unlock()
	for name := range r.accounts {
		if name != DefaultUser {
			r.remove(name)
		}
	}
	for name, user := range users {
		if name != DefaultUser {
			r.accounts[name] = new(Account)
		}
		r.accounts[name].become(user)
	}
	return nil
}

func (r *Registry) define(definition config.User) (*User, error) {
	if err := checkName(definition.Name); err != nil {
		return nil, err
	}
	user, err := r.editor().edit(r.editor().newUser(definition.Name), definition.Rules)
	if err != nil {
		return nil, err.discreetly()
	}
	return user, nil
}

// Definitions returns what Load needs to make the users as they are now.
func (r *Registry) Definitions() (definitions []config.User) {
	for _, user := range r.Users() {
		definitions = append(definitions, config.User{Name: user.name, Rules: user.Rules()})
	}
	return definitions
}

// IsImplied reports whether Load makes this user without being told to.
func (r *Registry) IsImplied(definition config.User) bool {
	return definition.Name == DefaultUser && slices.Equal(definition.Rules, r.impliedDefault().Rules())
}

// Agree reports whether two definitions make the same user.
func (r *Registry) Agree(a, b config.User) bool {
	first, firstErr := r.define(a)
	second, secondErr := r.define(b)
	return firstErr == nil && secondErr == nil && first.String() == second.String()
}
