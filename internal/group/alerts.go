package group

import (
	"context"

	"redoubt/internal/resp"
)

// Alerts is what tells people of the group.
type Alerts interface {
	// Sent says what has been told, so that the other nodes do not repeat it.
	Sent() []byte
	Test(context.Context) error
}

func (g *Group) answerOfAlerts(ctx context.Context, isTest bool, reply *resp.Writer) {
	if g.Alerts == nil {
		reply.Error("ERR this node has neither alert-webhook nor alert-mail-to")
	} else if !isTest {
		reply.Bulk(g.Alerts.Sent())
	} else if err := g.Alerts.Test(ctx); err != nil {
		reply.Error("ERR " + err.Error())
	} else {
		reply.OK()
	}
}
