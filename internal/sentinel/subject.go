package sentinel

import (
	"context"

	cmd "redoubt/internal/command"
)

const (
	errNoSuchName cmd.Error = "ERR No such master with that name"
	errInProgress cmd.Error = "INPROG Failover already in progress"
	errNoHeir     cmd.Error = "NOGOODSLAVE No suitable replica to promote"
)

// subject is what a Server tells of: the node's own group, or the stock servers that it watches. Errors are replies.
type subject interface {
	id() string
	// describe returns nil if there is no such primary.
	describe(name string) *description
	describeAll() []*description
	// counts are the names and values that INFO has besides the primaries.
	counts() []any
	failOver(ctx context.Context, name string) error
}

// description is a primary, as replies have it. Each instance is names and values, in Redis's order.
type description struct {
	name, host, port string
	mayBeOutOfDate   bool
	status           string

	primary             []string
	replicas, sentinels [][]string

	usableSentinels int
	whyNoFailover   error
}

// statusOf is what monitors compare with "ok", so it is that only when nobody has to act.
func statusOf(isDownForAll, isDown, isServing, canFailOver bool) string {
	switch {
	case isDownForAll:
		return "odown"
	case isDown:
		return "sdown"
	case !isServing:
		return "waiting"
	case !canFailOver:
		return "nofailover"
	}
	return "ok"
}
