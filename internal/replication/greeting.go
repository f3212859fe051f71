package replication

import (
	"net"
	"slices"

	cmd "redoubt/internal/command"
	"redoubt/internal/config"
	"redoubt/internal/engine"
	"redoubt/internal/rdb"
	"redoubt/internal/words"
)

// greeting is what a replica says of itself before it asks for data.
type greeting struct {
	address     config.Endpoint
	takesMark   bool // to end a snapshot whose size is not known beforehand
	isBackup    bool // and so is no copy that could serve
	learnsNewID bool
	dialect     rdb.Dialect

	snapshotOnly            bool
	skipsKeys, skipsScripts bool
}

func greetingOf(c *cmd.Context) *greeting {
	client := engine.ClientOf(c)
	attached := client.Attachment()
	if *attached == nil {
		g := &greeting{address: config.Endpoint{Host: "?"}}
		if tcp, isTCP := client.Addr().(*net.TCPAddr); isTCP {
			g.address.Host = tcp.IP.String()
		}
		*attached = g
	}
	return (*attached).(*greeting)
}

func greet(c *cmd.Context) error {
	if len(c.Args)%2 == 0 {
		return cmd.ErrSyntax
	}
	g := greetingOf(c)
	for option := range slices.Chunk(c.Args[1:], 2) {
		name := cmd.Lower(option[0])
		if (name == "ack" || name == "getack") && engine.ClientOf(c).MayBlock() {
			return nil // these are for links, and never have a reply
		}
		if err := g.set(name, option[0], option[1]); err != nil {
			return err
		}
	}
	c.Reply.OK()
	return nil
}

func (g *greeting) set(name string, asSent, value []byte) error {
	const maxHostBytes = 255
	switch name {
	case "listening-port":
		port, err := cmd.Int(value)
		g.address.Port = int(port)
		return err
	case "ip-address":
		if len(value) > maxHostBytes {
			return cmd.Errorf("ERR REPLCONF ip-address provided by replica instance is too long: %d bytes", len(value))
		} else if !config.IsHost(string(value)) {
			return cmd.Error("ERR REPLCONF ip-address must be an IP address or a host name")
		}
		g.address.Host = string(value)
	case "capa":
		g.takesMark = g.takesMark || cmd.Is(value, "eof")
		g.isBackup = g.isBackup || cmd.Is(value, "backup")
		g.learnsNewID = g.learnsNewID || cmd.Is(value, "psync2")
	case "version": // which only Valkey tells
		g.dialect = rdb.Valkey
	case "rdb-only":
		flag, err := zeroOrOne(value)
		g.snapshotOnly = flag == 1
		return err
	case "rdb-filter-only":
		return g.filter(value)
	default:
		return cmd.Errorf("ERR Unrecognized REPLCONF option: %s", cmd.Quotable(asSent))
	}
	return nil
}

func (g *greeting) filter(value []byte) error {
	wanted, err := words.Split(value)
	if err != nil {
		return cmd.Error("ERR Missing rdb-filter-only values")
	}
	for _, part := range wanted {
		if !cmd.Is(part, "functions") {
			return cmd.Errorf("ERR Unsupported rdb-filter-only option: %s", cmd.Quotable(part))
		}
	}
	g.skipsKeys, g.skipsScripts = true, len(wanted) == 0
	return nil
}

func zeroOrOne(arg []byte) (int64, error) {
	n, err := cmd.Int(arg)
	if err == nil && n != 0 && n != 1 {
		return 0, cmd.Error("ERR value is out of range, value must between 0 and 1")
	}
	return n, err
}
