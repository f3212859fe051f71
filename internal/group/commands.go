package group

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	cmd "redoubt/internal/command"
	"redoubt/internal/engine"
	"redoubt/internal/resp"
)

// ErrNotInGroup is the reply of a server that has no peers.
const ErrNotInGroup cmd.Error = "ERR This server is not in a group: it was started without peers"

// Flags are those of every subcommand of GROUP.
const Flags = cmd.Admin | cmd.NoScript | cmd.Loading | cmd.Stale | cmd.AllowBusy | cmd.NoMulti

// Family returns the GROUP command, with some further subcommands. group returns nil on a server that is not in one.
func Family(group func() *Group, further ...cmd.Spec) cmd.Family {
	with := func(run func(*Group, *cmd.Context) error) func(*cmd.Context) error {
		return func(c *cmd.Context) error {
			if g := group(); g != nil {
				return run(g, c)
			}
			return ErrNotInGroup
		}
	}
	operate := with((*Group).operate)
	return cmd.Family{Group: "server", Commands: []cmd.Spec{{Name: "group", Arity: -2, Summary: "Inspect and steer the group.", Subcommands: append([]cmd.Spec{
		{Name: "status", Arity: 2, Flags: Flags, Run: operate,
			Summary: "Describe the group as this node sees it, in JSON."},
		{Name: "failover", Arity: -2, Flags: Flags, Run: operate,
			Syntax: "[TO node [FORCE] | SHARD number]", Summary: "Have the primary hand over. FORCE promotes a copy that is not in sync."},
		{Name: "add", Arity: 3, Flags: Flags, Run: operate,
			Syntax: "address", Summary: "Wait for a node to join, even one that was removed."},
		{Name: "remove", Arity: 3, Flags: Flags, Run: operate,
			Syntax: "node", Summary: "Take a running node out of the group."},
		{Name: "dead", Arity: 3, Flags: Flags, Run: operate,
			Syntax: "node", Summary: "Declare that a node is gone for good."},
		{Name: "refound", Arity: 2, Flags: Flags, Run: operate,
			Summary: "Make this node the only member of a new group, when the voters are gone for good."},
		{Name: "alerts", Arity: 3, Flags: Flags, Run: operate,
			Syntax: "<TEST | SENT>", Summary: "Send a test alert by webhook and mail, or tell another member which alerts have been sent."},
		{Name: "layout", Arity: 3, Flags: Flags, Run: operate,
			Syntax: "group", Summary: "Tell another member how many changes to slots, nodes and epochs this one knows of."},
		{Name: "peer", Arity: 2, Flags: Flags, Summary: "Send messages as a member of the group.",
			Run: with(func(g *Group, c *cmd.Context) error {
				engine.ClientOf(c).BecomePeer(g.ServePeer)
				return nil
			})},
		{Name: "sync", Arity: 3, Flags: Flags, Syntax: "request", Summary: "Be sent the log as a member of the group.",
			Run: with(func(g *Group, c *cmd.Context) error { return g.Copy.SyncMember(c) })},
	}, further...)}}}
}

func (g *Group) operate(c *cmd.Context) error {
	args := make([]string, len(c.Args)-1)
	for i := range args {
		args[i] = string(c.Args[i+1])
	}
	engine.ClientOf(c).AwaitGroup(func(ctx context.Context, reply *resp.Writer) { g.Answer(ctx, args, reply) })
	return nil
}

// Answer carries out GROUP with these arguments, for an operator, and may take some seconds.
func (g *Group) Answer(ctx context.Context, args []string, reply *resp.Writer) {
	is := func(pattern ...string) bool {
		return slices.EqualFunc(pattern, args, func(want, arg string) bool { return want == "" || strings.EqualFold(want, arg) })
	}
	var err error
	switch {
	case is("status"):
		encoded, _ := json.Marshal(g.View()) // it has nothing that could fail
		reply.Bulk(encoded)
		return
	case is("alerts", "test"), is("alerts", "sent"):
		g.answerOfAlerts(ctx, is("alerts", "test"), reply)
		return
	case g.Settings.Current().Watching.IsOn:
		err = errors.New("this sentinel watches stock servers, and finds the other sentinels by itself; use SENTINEL FAILOVER and SENTINEL RESET")
	case is("layout", ""):
		var layout uint64
		if layout, err = g.layoutIn(args[1]); err == nil {
			reply.BulkString(strconv.FormatUint(layout, 10))
			return
		}
	case is("failover"):
		err = g.Failover(ctx, "", false)
	case is("failover", "to", ""), is("failover", "to", "", "force"):
		err = g.Failover(ctx, args[2], len(args) == 4)
	case is("failover", "shard", ""):
		var index int
		if index, err = strconv.Atoi(args[2]); err == nil {
			err = g.FailoverShard(ctx, index)
		} else {
			err = fmt.Errorf("there is no shard %.20q", args[2])
		}
	case is("add", ""):
		err = g.Add(ctx, args[1])
	case is("remove", ""), is("dead", ""):
		if g.View().IsCluster {
			g.CatchUp(ctx) // the node's last slots may have only just gone
		}
		err = g.Remove(ctx, args[1], is("dead", ""))
	case is("refound"):
		err = g.Refound(ctx)
	default:
		reply.Error(cmd.ErrSyntax.Error())
		return
	}
	if err != nil {
		reply.Error("ERR " + err.Error())
	} else {
		reply.OK()
	}
}
