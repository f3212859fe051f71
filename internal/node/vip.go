package node

func (n *node) startVIP() (stop func(), err error) { return func() {}, nil }
