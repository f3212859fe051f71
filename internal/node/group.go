package node

import "redoubt/internal/group"

// openGroup follows assemble, which has locked the data folder.
func (n *node) openGroup() (err error) {
	settings := n.settings.Current()
	if !settings.InGroup() {
		return group.CheckNotMember(settings.Dir)
	}
	n.group, err = group.Open(group.Parts{Settings: n.settings, Logger: n.logger, Dialer: n.dialer, Copy: &n.replication})
	n.admin.Group = n.group
	return err
}

// groupFailure is closed if the node can no longer take part in its group.
func (n *node) groupFailure() <-chan struct{} {
	if n.group == nil {
		return nil
	}
	return n.group.Done()
}

func (n *node) leaveGroup() (stay func()) {
	if n.group == nil {
		return func() {}
	}
	return n.group.Leave()
}
