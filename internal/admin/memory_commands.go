package admin

import cmd "redoubt/internal/command"

func (a *Admin) memoryFamilies() []cmd.Family { return nil }
