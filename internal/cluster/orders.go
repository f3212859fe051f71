package cluster

import (
	"context"
	"strings"
	"time"

	cmd "redoubt/internal/command"
	"redoubt/internal/engine"
	"redoubt/internal/resp"
)

// order is a command that waits for the group, given the arguments after its subcommand.
type order func(c *Cluster, ctx context.Context, args []string) error

// refusal is an error in Redis's words, which tools compare.
func refusal(format string, args ...any) error { return cmd.Errorf("ERR "+format, args...) }

func asRefusal(err error) error { return cmd.Error("ERR " + strings.TrimPrefix(err.Error(), "ERR ")) }

func argumentsOf(request *cmd.Context) []string {
	args := make([]string, len(request.Args)-2)
	for i := range args {
		args[i] = string(request.Args[i+2])
	}
	return args
}

// answered runs work away from the loop. It replies with the text, or OK if there is none.
func answered(work func(c *Cluster, ctx context.Context, args []string) (string, error)) handler {
	return func(c *Cluster, request *cmd.Context) error {
		client, args := engine.ClientOf(request), argumentsOf(request)
		if !client.MayBlock() || request.InScript {
			return refusal("'%s' waits for the cluster to decide, and so cannot be in a script", request.Spec.FullName)
		}
		client.AwaitGroup(func(ctx context.Context, reply *resp.Writer) {
			switch text, err := work(c, ctx, args); {
			case err != nil:
				reply.Error(asRefusal(err).Error())
			case text == "":
				reply.OK()
			default:
				reply.BulkString(text)
			}
		})
		return nil
	}
}

// ordered also serves in a transaction, whose orders are carried out in turn once the rest has run.
func ordered(work order) handler {
	alone := answered(func(c *Cluster, ctx context.Context, args []string) (string, error) { return "", work(c, ctx, args) })
	return func(c *Cluster, request *cmd.Context) error {
		if engine.ClientOf(request).MayBlock() || request.InScript {
			return alone(c, request)
		}
		args := argumentsOf(request)
		request.Caller.Await(func() (status string, err error) {
			if err := work(c, c.ctx, args); err != nil {
				return "", asRefusal(err)
			}
			return "OK", nil
		})
		return nil
	}
}

// upToDate has an order see what an operator has just done on another node.
func upToDate(work order) order {
	return func(c *Cluster, ctx context.Context, args []string) error {
		c.Group.CatchUp(ctx)
		return work(c, ctx, args)
	}
}

// patiently is for what is refused while nodes that have only just met are yet to hear each other, to vote or to be in sync.
func patiently(ctx context.Context, patience time.Duration, try func(context.Context) error) error {
	for start := time.Now(); ; time.Sleep(50 * time.Millisecond) {
		if err := try(ctx); err == nil || ctx.Err() != nil || time.Since(start) >= patience {
			return err
		}
	}
}

func inPairs(run handler) handler {
	return func(c *Cluster, request *cmd.Context) error {
		if len(request.Args)%2 != 0 {
			return cmd.WrongArity(request.Spec.FullName)
		}
		return run(c, request)
	}
}

func atMost(arguments int, run handler) handler {
	return func(c *Cluster, request *cmd.Context) error {
		if len(request.Args)-2 > arguments {
			return request.ErrSubcommandSyntax()
		}
		return run(c, request)
	}
}
