package engine

import (
	"fmt"

	cmd "redoubt/internal/command"
	"redoubt/internal/config"
)

// ConfigureAccess renames commands and defines users as the settings say. It
// comes before the first connection.
func (e *Engine) ConfigureAccess() error {
	settings := e.Settings.Current()
	for _, rename := range settings.Renames {
		err := e.table.Rename(rename.From, rename.To)
		if err != nil {
			return fmt.Errorf("%s: rename-command: %w", rename.Place, err)
		}
	}
	if err := e.loadUsers(settings); err != nil {
		return err
	}
	if password := settings.RequirePass; password != "" && !e.access.users.Default().User().Accepts([]byte(password)) {
		e.Logger.Warn("requirepass has no effect, since the default user is defined as off or with other passwords")
	}
	return nil
}

func (e *Engine) loadUsers(settings *config.Config) (err error) {
	definitions := settings.Users
	if settings.ACLFile != "" {
		if definitions, err = config.ReadACLFile(settings.ACLFile); err != nil {
			return fmt.Errorf("aclfile: %w", err)
		}
	}
	return e.access.users.Load(definitions)
}

const errNoACLFile cmd.Error = "ERR This Redis instance is not configured to use an ACL file. You may want to specify users via the ACL SETUSER " +
	"command and then issue a CONFIG REWRITE (assuming you have a Redis configuration file set) in order to store users in the Redis configuration."

func aclLoad(c *cmd.Context) error {
	s := sessionOf(c)
	e, settings := s.worker.engine, s.worker.settings
	if settings.ACLFile == "" {
		return errNoACLFile
	}
	if err := e.loadUsers(settings); err != nil {
		return cmd.Errorf("ERR %v. WARNING: ACL errors detected, no change to the previously active ACL rules was performed", err)
	}
	s.closeDeletedUsers()
	s.closeDeprivedSubscribers(e.access.users.Default())
	c.Reply.OK()
	return nil
}

func aclSave(c *cmd.Context) error {
	w := sessionOf(c).worker
	access, path := &w.engine.access, w.settings.ACLFile
	if path == "" {
		return errNoACLFile
	}
	c.Caller.Await(func() (string, error) {
		access.saving.Lock()
		defer access.saving.Unlock()
		if err := config.WriteACLFile(path, access.users.Definitions()); err != nil {
			return "", cmd.Errorf("ERR There was an error trying to save the ACLs: %v", err)
		}
		return "OK", nil
	})
	return nil
}
