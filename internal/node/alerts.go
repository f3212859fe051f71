package node

import "redoubt/internal/alert"

func (n *node) startAlerts() (stop func(), err error) {
	settings := n.settings.Current()
	if !settings.Alerts.ReachPeople() {
		return func() {}, nil
	}
	name := settings.Group.Name
	if settings.Watching.IsOn {
		name = "" // each item names its own primary
	}
	herald := alert.StartHerald(n.group, name, settings.Alerts, n.logger)
	n.group.Alerts = herald
	return herald.Stop, nil
}
