package acl

import (
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"redoubt/internal/command"
	"redoubt/internal/config"
)

// Account is a user from creation to deletion. It is safe for concurrent use.
type Account struct {
	unrestricted atomic.Bool
	deleted      atomic.Bool
	user         atomic.Pointer[User]
}

// IsUnrestricted reports that there is no need to ask User about a request.
func (a *Account) IsUnrestricted() bool { return a.unrestricted.Load() }

// IsDeleted reports whether the user is gone, and so has no rights.
func (a *Account) IsDeleted() bool { return a.deleted.Load() }

// IsOpen reports whether one may be this user without authenticating.
func (a *Account) IsOpen() bool {
	u := a.User()
	return u.enabled && u.noPassword
}

// User returns the user as it is now.
func (a *Account) User() *User { return a.user.Load() }

func (a *Account) become(u *User) *Account {
	a.user.Store(u)
	a.unrestricted.Store(u.isUnrestricted())
	return a
}

// Registry is all the users. It is safe for concurrent use.
type Registry struct {
	table    *command.Table
	settings func() *config.Config
	standard Account // the default user's, which is never replaced
	nobody   *User   // has no password and no rights

	mu       sync.RWMutex
	accounts map[string]*Account
}

// NewRegistry starts with the default user alone, who may do anything.
func NewRegistry(table *command.Table, settings func() *config.Config) *Registry {
	r := &Registry{table: table, settings: settings}
	r.nobody = r.must(r.editor().newUser(""), "resetchannels")
	r.accounts = map[string]*Account{DefaultUser: r.standard.become(r.impliedDefault())}
	return r
}

func (r *Registry) editor() editor { return editor{r.table, r.settings().AllChannelsByDefault} }

func (r *Registry) must(u *User, rules ...string) *User {
	edited, err := r.editor().edit(u, rules)
	if err != nil {
		panic(err.discreetly())
	}
	return edited
}

func (r *Registry) withPassword(u *User, password string) *User {
	return r.must(u, "resetpass", choose(password == "", "nopass", ">"+password))
}

// impliedDefault is the default user of a configuration that does not define it.
func (r *Registry) impliedDefault() *User {
	return r.withPassword(r.must(r.editor().newUser(DefaultUser), "on", "~*", "&*", "+@all"), r.settings().RequirePass)
}

// Default returns the default user's account.
func (r *Registry) Default() *Account { return &r.standard }

// Find returns the account with this name, or nil.
func (r *Registry) Find(name string) *Account {
	r.mu.RLock()
	defer r.mu.RUnlock()
	return r.accounts[name]
}

// Authenticate returns the account that the password opens, or nil.
func (r *Registry) Authenticate(name string, password []byte) *Account {
	account, user := r.Find(name), r.nobody // so that an unknown name costs a hash as well
	if account != nil {
		user = account.User()
	}
	if !user.Accepts(password) {
		return nil
	}
	return account
}

// Users returns the users in order of name.
func (r *Registry) Users() (users []*User) {
	r.mu.RLock()
	for account := range maps.Values(r.accounts) {
		users = append(users, account.User())
	}
	r.mu.RUnlock()
	slices.SortFunc(users, func(a, b *User) int { return strings.Compare(a.name, b.name) })
	return users
}

// SetUser applies all of the rules or none, to a user that it creates if need be.
func (r *Registry) SetUser(name string, rules []string) (*Account, error) {
	if err := checkName(name); err != nil {
		return nil, err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	account := r.accounts[name]
	if account == nil {
		account = new(Account).become(r.editor().newUser(name))
	}
	edited, err := r.editor().edit(account.User(), rules)
	if err != nil {
		return nil, err
	}
	r.accounts[name] = account.become(edited)
	return account, nil
}

// RequirePassword makes this the default user's only password or, if it is empty, lets any do.
func (r *Registry) RequirePassword(password string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.standard.become(r.withPassword(r.standard.User(), password))
}

// Delete removes users, and counts those that existed.
func (r *Registry) Delete(names []string) (deleted int, err error) {
	if slices.Contains(names, DefaultUser) {
		return 0, fault("The 'default' user cannot be removed")
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, name := range names {
		if r.accounts[name] != nil {
			r.remove(name)
			deleted++
		}
	}
	return deleted, nil
}

// remove strips the account too, since its connections may run a little longer.
func (r *Registry) remove(name string) {
	stripped := *r.nobody
	stripped.name = name
	r.accounts[name].become(&stripped).deleted.Store(true)
	delete(r.accounts, name)
}
