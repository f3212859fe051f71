package node

func (n *node) startHTTP() (stop func(), err error) { return func() {}, nil }
