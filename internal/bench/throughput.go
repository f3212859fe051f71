package bench

import (
	"context"
	"fmt"
)

var (
	perCPUSecond = metric{unit: "requests per server CPU second"}
	perSecond    = metric{unit: "requests per second"}
)

const rateLimiter = "local n = redis.call('INCR', KEYS[1]) if n == 1 then redis.call('PEXPIRE', KEYS[1], 60000) end return n"

// speedTrials run without persistence. One core of load seldom saturates a
// server, so the figure per CPU second says more than the wall clock does.
func speedTrials(scale scale) []trial {
	keys := scale.of(stringKeys)
	var trials []trial
	for _, shape := range []load{
		{clients: manyClients, depth: 1, requests: scale.of(200_000)},
		{clients: manyClients, depth: pipelineDepth, requests: scale.of(2_000_000)},
	} {
		for _, command := range [][]string{getRandomKey, setRandomKey} {
			shape.command, shape.numbers = command, keys
			trials = append(trials, throughputTrial(shape, keys, perCPUSecond, perSecond))
		}
	}
	for _, command := range [][]string{
		{"LPUSH", "list", value},
		{"SADD", "set", "member:" + randomNumber},
		{"HSET", "hash", "field:" + randomNumber, value},
		{"ZADD", "zset", randomNumber, "member:" + randomNumber},
		{"EVAL", rateLimiter, "1", "limit:" + randomNumber},
	} {
		l := load{command: command, numbers: scale.of(100_000), clients: manyClients, depth: pipelineDepth, requests: scale.of(1_000_000)}
		trials = append(trials, throughputTrial(l, 0, perCPUSecond))
	}
	return trials
}

// durableTrials go by the wall clock, since waiting for the disk takes no CPU.
// Compaction is off: each server would start it at a different moment.
func durableTrials(scale scale) []trial {
	var trials []trial
	for _, shape := range []struct {
		fsync                    string
		clients, depth, requests int
	}{
		{"always", 1, 1, 3_000},
		{"always", manyClients, 1, 100_000},
		{"always", manyClients, pipelineDepth, 500_000},
		{"everysec", manyClients, pipelineDepth, 2_000_000},
	} {
		l := load{command: setRandomKey, numbers: scale.of(stringKeys), clients: shape.clients, depth: shape.depth, requests: scale.of(shape.requests)}
		t := throughputTrial(l, 0, perSecond)
		t.name += ", appendfsync " + shape.fsync
		t.directives = []string{"--appendonly", "yes", "--appendfsync", shape.fsync, "--auto-aof-rewrite-percentage", "0"}
		t.needsDisk = true
		trials = append(trials, t)
	}
	return trials
}

// throughputTrial stores some keys, warms the server up and times the load.
func throughputTrial(l load, storedKeys int, metrics ...metric) trial {
	measure := func(ctx context.Context, s *server) (readings, error) {
		if err := s.fill(ctx, storedKeys, setKey); err != nil {
			return nil, err
		}
		warmUp := l
		warmUp.requests /= 10
		if _, err := warmUp.run(ctx, s); err != nil {
			return nil, err
		}
		before, err := s.total(cpuSeconds)
		if err != nil {
			return nil, err
		}
		result, err := l.run(ctx, s)
		if err != nil {
			return nil, err
		}
		after, err := s.total(cpuSeconds)
		return readings{perSecond: result.perSecond, perCPUSecond: float64(result.requests) / (after - before)}, err
	}

	name := fmt.Sprintf("%s, %d clients", l.command[0], l.clients)
	if l.clients == 1 {
		name = l.command[0] + ", 1 client"
	}
	if l.depth > 1 {
		name += fmt.Sprintf(", pipeline %d", l.depth)
	}
	return trial{name: name, directives: noLog, metrics: metrics, measure: measure}
}
