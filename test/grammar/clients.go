package grammar

func init() {
	for word, choices := range map[string][]string{
		"timeout":        {"0", "0", "0", "0", "0", "1000", "1e3", "0.001"},
		"channel":        {"news", "news", "new", "sport", "", "\x00\xff\r\n", "__keyevent@0__:del"},
		"channelpattern": {"*", "new*", "n?ws", "[ns]*", "news", "__keyspace@0__:list*", "__keyevent@*"},
		"fewdb":          {"0", "0", "0", "1"},
		"client":         {"$0", "$0", "$1", "$3"}, // the test puts IDs in their place
		"invalidations":  {"__redis__:invalidate"},
		"onechannel":     {"news", "s*"}, // since a list of several has no order
		"prefix":         {"list", "list1", "string", "zset", "s", ""},
	} {
		familyWords[word] = func(g *Generator) []string { return []string{pick(g, choices...)} }
	}
}
