package node

func (n *node) startDNS() (stop func(), err error) { return func() {}, nil }
