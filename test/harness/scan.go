package harness

import (
	"slices"
	"strings"
)

// Scan follows a command of the SCAN family to the end of its iteration. It
// returns the last reply, holding what all the steps found, sorted and once
// each: that much does not depend on the server's tables.
func (c *Client) Scan(args ...string) Reply {
	c.t.Helper()
	cursorAt, groupSize := 2, 2
	switch strings.ToUpper(args[0]) {
	case "SCAN":
		cursorAt, groupSize = 1, 1
	case "SSCAN":
		groupSize = 1
	}
	args = slices.Clone(args)
	var found []Reply
	seen := map[string]bool{}
	const maxSteps = 1 << 20
	for range maxSteps {
		reply := c.Do(args...)
		if len(reply.Items) != 2 {
			return reply
		}
		for group := range slices.Chunk(reply.Items[1].Items, groupSize) {
			if notation := join(group); !seen[notation] {
				seen[notation] = true
				found = append(found, group...)
			}
		}
		if args[cursorAt] = reply.Items[0].Text; args[cursorAt] == "0" {
			reply.Items[1].Items = found
			reply.Items[1] = reply.Items[1].Sorted(groupSize)
			return reply
		}
	}
	c.t.Fatalf("%s does not end", Quote(args))
	return Reply{}
}
