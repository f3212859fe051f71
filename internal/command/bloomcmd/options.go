package bloomcmd

import (
	"redoubt/internal/command"
	"redoubt/internal/numeric"
	"redoubt/internal/types/bloom"
)

// The errors of BF.RESERVE, and then of BF.INSERT. Some of RedisBloom's have no code.
const (
	errBadRate        command.Error = "ERR bad error rate"
	errRateRange      command.Error = "ERR error rate must be in the range (0.000000, 1.000000)"
	errBadCapacity    command.Error = "ERR bad capacity"
	errCapacityRange  command.Error = "ERR capacity must be in the range [1, 1073741824]"
	errNoExpansion    command.Error = "ERR no expansion"
	errBadExpansion   command.Error = "ERR bad expansion"
	errExpansionRange command.Error = "ERR expansion must be in the range [0, 32768]"
	errCannotExpand   command.Error = "Nonscaling filters cannot expand"

	errInsertRate      command.Error = "Bad error rate"
	errInsertCapacity  command.Error = "Bad capacity"
	errInsertExpansion command.Error = "Bad expansion"
	errUnknownOption   command.Error = "Unknown argument received"
)

// plan says how to create a filter.
type plan struct {
	errorRate           float64
	capacity, expansion int64
	noCreate            bool
}

var defaultPlan = plan{errorRate: 0.01, capacity: 100, expansion: 2}

func rate(arg []byte, malformed, outOfRange error) (float64, error) {
	rate, ok := numeric.ParseFloat(arg)
	switch {
	case !ok:
		return 0, malformed
	case rate <= 0 || rate >= 1:
		return 0, outOfRange
	}
	return rate, nil
}

func integer(arg []byte, least, most int64, malformed, outOfRange error) (int64, error) {
	n, ok := numeric.ParseInt(arg)
	switch {
	case !ok:
		return 0, malformed
	case n < least || n > most:
		return 0, outOfRange
	}
	return n, nil
}

func reserveOptions(c *command.Context) (p plan, err error) {
	const maxArgs = 7
	if len(c.Args) > maxArgs {
		return p, command.WrongArity(c.Spec.FullName)
	}
	p = defaultPlan
	if p.errorRate, err = rate(c.Args[2], errBadRate, errRateRange); err == nil {
		p.capacity, err = integer(c.Args[3], 1, bloom.MaxCapacity, errBadCapacity, errCapacityRange)
	}
	var nonScaling, expands bool
	for args := c.Args[4:]; len(args) > 0 && err == nil; args = args[1:] {
		switch {
		case command.Is(args[0], "nonscaling"):
			nonScaling = true
		case !command.Is(args[0], "expansion"):
			err = command.ErrSyntax
		case len(args) == 1:
			err = errNoExpansion
		default:
			args = args[1:]
			p.expansion, err = integer(args[0], 0, bloom.MaxExpansion, errBadExpansion, errExpansionRange)
			expands = p.expansion > 0
		}
	}
	if nonScaling {
		if p.expansion = 0; expands && err == nil {
			err = errCannotExpand
		}
	}
	return p, err
}

func insertOptions(c *command.Context) (p plan, items [][]byte, err error) {
	p = defaultPlan
	nonScaling := false
	args := c.Args[2:]
	for ; len(args) > 1 && err == nil && !command.Is(args[0], "items"); args = args[1:] {
		switch option, value := args[0], args[1]; {
		case command.Is(option, "nocreate"):
			p.noCreate = true
		case command.Is(option, "nonscaling"):
			nonScaling = true
		case command.Is(option, "error"):
			p.errorRate, err = rate(value, errInsertRate, errInsertRate)
			args = args[1:]
		case command.Is(option, "capacity"):
			p.capacity, err = integer(value, 1, bloom.MaxCapacity, errInsertCapacity, errInsertCapacity)
			args = args[1:]
		case command.Is(option, "expansion"):
			p.expansion, err = integer(value, 0, bloom.MaxExpansion, errInsertExpansion, errInsertExpansion)
			args = args[1:]
		default:
			err = errUnknownOption
		}
	}
	if err == nil && len(args) < 2 {
		err = command.WrongArity(c.Spec.FullName)
	}
	if err != nil {
		return p, nil, err
	}
	if nonScaling {
		p.expansion = 0
	}
	return p, args[1:], nil
}
