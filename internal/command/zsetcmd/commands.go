// Package zsetcmd is the commands on sorted sets.
//
// Every range, whether of ranks, scores or members, is first resolved to a
// zset.Span; reading, counting, storing and removing then share one path. A
// command that computes scores is logged as the ZADD of its results.
package zsetcmd

import (
	cmd "redoubt/internal/command"
	"redoubt/internal/types/zset"
)

const (
	reads   = cmd.ReadOnly | cmd.Fast
	writes  = cmd.Write | cmd.DenyOOM
	removes = cmd.Write | cmd.Fast
	pops    = cmd.RW | cmd.Access | cmd.Delete

	limitSyntax   = " [LIMIT offset count]"
	rangeSyntax   = " start stop [BYSCORE | BYLEX] [REV]" + limitSyntax
	inputsSyntax  = "numkeys key [key ...]"
	weighedSyntax = inputsSyntax + " [WEIGHTS weight [weight ...]] [AGGREGATE <SUM | MIN | MAX>]"
)

var (
	readsKey     = cmd.FirstKey(cmd.RO | cmd.Access)
	trimsKey     = cmd.FirstKey(cmd.RW | cmd.Delete)
	popsKey      = cmd.FirstKey(pops)
	awaitedKeys  = cmd.Keys(cmd.KeyRange(1, -2, 1, pops))
	destination  = cmd.Key(1, cmd.OW|cmd.Update)
	readsInputs  = cmd.Keys(cmd.CountedKeys(1, cmd.RO|cmd.Access))
	storesInputs = cmd.Keys(destination, cmd.CountedKeys(2, cmd.RO|cmd.Access))
)

// Commands is the family.
var Commands = cmd.InCategory(cmd.OnSortedSets, []cmd.Spec{
	{Name: "zadd", Arity: -4, Flags: writes | cmd.Fast, Keys: cmd.FirstKey(cmd.RW | cmd.Update), Run: add(0),
		Syntax:  "key [NX | XX] [GT | LT] [CH] [INCR] score member [score member ...]",
		Summary: "Add members or change their scores."},
	{Name: "zincrby", Arity: 4, Flags: writes | cmd.Fast, Keys: cmd.FirstKey(cmd.RW | cmd.Access | cmd.Update), Run: add(increment),
		Syntax: "key increment member", Summary: "Add to a member's score."},

	{Name: "zcard", Arity: 2, Flags: reads, Keys: cmd.FirstKey(cmd.RO), Run: cardinality,
		Syntax: "key", Summary: "Count the members."},
	{Name: "zscore", Arity: 3, Flags: reads, Keys: readsKey, Run: score,
		Syntax: "key member", Summary: "Return a member's score."},
	{Name: "zmscore", Arity: -3, Flags: reads, Keys: readsKey, Run: multiScore,
		Syntax: "key member [member ...]", Summary: "Return the scores of several members."},
	{Name: "zrank", Arity: -3, Flags: reads, Keys: readsKey, Run: rank(zset.Ascending),
		Syntax: "key member [WITHSCORE]", Summary: "Count the members below one."},
	{Name: "zrevrank", Arity: -3, Flags: reads, Keys: readsKey, Run: rank(zset.Descending),
		Syntax: "key member [WITHSCORE]", Summary: "Count the members above one."},
	{Name: "zrandmember", Arity: -2, Flags: cmd.ReadOnly, Keys: readsKey, Run: randomMembers, Tips: "nondeterministic_output",
		Syntax: "key [count [WITHSCORES]]", Summary: "Return members chosen by chance."},
	{Name: "zscan", Arity: -3, Flags: cmd.ReadOnly, Keys: readsKey, Run: scan, Tips: "nondeterministic_output",
		Syntax: "key cursor [MATCH pattern] [COUNT count]", Summary: "Walk the members and scores, a few at a time."},

	{Name: "zrange", Arity: -4, Flags: cmd.ReadOnly, Keys: readsKey, Run: readRange(rangeQuery{open: true}),
		Syntax: "key" + rangeSyntax + " [WITHSCORES]", Summary: "Return a range of ranks, scores or members."},
	{Name: "zrangestore", Arity: -5, Flags: writes, Keys: cmd.Keys(destination, cmd.Key(2, cmd.RO|cmd.Access)), Run: storeRange,
		Syntax: "destination source" + rangeSyntax, Summary: "Copy a range to a key."},
	{Name: "zrevrange", Arity: -4, Flags: cmd.ReadOnly, Keys: readsKey, Run: readRange(rangeQuery{by: byRank, order: zset.Descending}),
		Syntax: "key start stop [WITHSCORES]", Summary: "The old form of ZRANGE REV."},
	{Name: "zrangebyscore", Arity: -4, Flags: cmd.ReadOnly, Keys: readsKey, Run: readRange(rangeQuery{by: byScore}),
		Syntax: "key min max [WITHSCORES]" + limitSyntax, Summary: "The old form of ZRANGE BYSCORE."},
	{Name: "zrevrangebyscore", Arity: -4, Flags: cmd.ReadOnly, Keys: readsKey, Run: readRange(rangeQuery{by: byScore, order: zset.Descending}),
		Syntax: "key max min [WITHSCORES]" + limitSyntax, Summary: "The old form of ZRANGE BYSCORE REV."},
	{Name: "zrangebylex", Arity: -4, Flags: cmd.ReadOnly, Keys: readsKey, Run: readRange(rangeQuery{by: byLex}),
		Syntax: "key min max" + limitSyntax, Summary: "The old form of ZRANGE BYLEX."},
	{Name: "zrevrangebylex", Arity: -4, Flags: cmd.ReadOnly, Keys: readsKey, Run: readRange(rangeQuery{by: byLex, order: zset.Descending}),
		Syntax: "key max min" + limitSyntax, Summary: "The old form of ZRANGE BYLEX REV."},
	{Name: "zcount", Arity: 4, Flags: reads, Keys: readsKey, Run: countRange(byScore),
		Syntax: "key min max", Summary: "Count the members between two scores."},
	{Name: "zlexcount", Arity: 4, Flags: reads, Keys: readsKey, Run: countRange(byLex),
		Syntax: "key min max", Summary: "Count the members between two strings."},

	{Name: "zrem", Arity: -3, Flags: removes, Keys: trimsKey, Run: remove,
		Syntax: "key member [member ...]", Summary: "Remove members."},
	{Name: "zremrangebyrank", Arity: 4, Flags: cmd.Write, Keys: trimsKey, Run: removeRange(byRank),
		Syntax: "key start stop", Summary: "Remove the members between two ranks."},
	{Name: "zremrangebyscore", Arity: 4, Flags: cmd.Write, Keys: trimsKey, Run: removeRange(byScore),
		Syntax: "key min max", Summary: "Remove the members between two scores."},
	{Name: "zremrangebylex", Arity: 4, Flags: cmd.Write, Keys: trimsKey, Run: removeRange(byLex),
		Syntax: "key min max", Summary: "Remove the members between two strings."},
	{Name: "zpopmin", Arity: -2, Flags: removes, Keys: popsKey, Run: pop(zset.Ascending),
		Syntax: "key [count]", Summary: "Remove and return the lowest members."},
	{Name: "zpopmax", Arity: -2, Flags: removes, Keys: popsKey, Run: pop(zset.Descending),
		Syntax: "key [count]", Summary: "Remove and return the highest members."},
	{Name: "zmpop", Arity: -4, Flags: cmd.Write, Keys: cmd.Keys(cmd.CountedKeys(1, pops)), Run: multiPop,
		Syntax: inputsSyntax + " <MIN | MAX> [COUNT count]", Summary: "Pop members from the first key that has any."},
	{Name: "bzpopmin", Arity: -3, Flags: removes | cmd.Blocking, Keys: awaitedKeys, Run: blockingPop(zset.Ascending),
		Syntax: "key [key ...] timeout", Summary: "Pop the lowest member of the first key that has any, or wait for one."},
	{Name: "bzpopmax", Arity: -3, Flags: removes | cmd.Blocking, Keys: awaitedKeys, Run: blockingPop(zset.Descending),
		Syntax: "key [key ...] timeout", Summary: "Pop the highest member of the first key that has any, or wait for one."},
	{Name: "bzmpop", Arity: -5, Flags: cmd.Write | cmd.Blocking, Keys: cmd.Keys(cmd.CountedKeys(2, pops)), Run: blockingMultiPop,
		Syntax: "timeout " + inputsSyntax + " <MIN | MAX> [COUNT count]", Summary: "ZMPOP, which waits while all the keys are empty."},

	{Name: "zunion", Arity: -3, Flags: cmd.ReadOnly, Keys: readsInputs, Run: union.read,
		Syntax: weighedSyntax + " [WITHSCORES]", Summary: "Return the members that any of the sets has."},
	{Name: "zunionstore", Arity: -4, Flags: writes, Keys: storesInputs, Run: union.store,
		Syntax: "destination " + weighedSyntax, Summary: "Store the members that any of the sets has."},
	{Name: "zinter", Arity: -3, Flags: cmd.ReadOnly, Keys: readsInputs, Run: intersection.read,
		Syntax: weighedSyntax + " [WITHSCORES]", Summary: "Return the members that all of the sets have."},
	{Name: "zinterstore", Arity: -4, Flags: writes, Keys: storesInputs, Run: intersection.store,
		Syntax: "destination " + weighedSyntax, Summary: "Store the members that all of the sets have."},
	{Name: "zintercard", Arity: -3, Flags: cmd.ReadOnly, Keys: readsInputs, Run: countIntersection,
		Syntax: inputsSyntax + " [LIMIT limit]", Summary: "Count the members that all of the sets have."},
	{Name: "zdiff", Arity: -3, Flags: cmd.ReadOnly, Keys: readsInputs, Run: difference.read,
		Syntax: inputsSyntax + " [WITHSCORES]", Summary: "Return the members that only the first set has."},
	{Name: "zdiffstore", Arity: -4, Flags: writes, Keys: storesInputs, Run: difference.store,
		Syntax: "destination " + inputsSyntax, Summary: "Store the members that only the first set has."},
})
