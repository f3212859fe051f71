package node

func (n *node) startAlerts() (stop func(), err error) { return func() {}, nil }
