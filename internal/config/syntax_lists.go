package config

import (
	"errors"
	"fmt"
	"net/netip"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	maxAddresses = 16
	maxSaveRules = 64
)

// list returns the syntax of a value with several words. Parse may edit them,
// and returns those of the normal text.
func list[T any](s shape, parse func(words []string) (T, []string, error)) syntax[T] {
	return syntax[T]{s, func(text string) (T, string, error) {
		value, normal, err := parse(strings.Fields(text))
		return value, strings.Join(normal, " "), err
	}}
}

// checkedList is list for a value that no field holds.
func checkedList(s shape, normalize func(words []string) ([]string, error)) syntax[struct{}] {
	return list(s, func(words []string) (struct{}, []string, error) {
		normal, err := normalize(words)
		return struct{}{}, normal, err
	})
}

var hostName = regexp.MustCompile(`^\w[\w.-]*$`)

var addresses = list(wordList, func(words []string) ([]Address, []string, error) {
	if len(words) > maxAddresses {
		return nil, nil, fmt.Errorf("at most %d addresses are allowed", maxAddresses)
	}
	var parsed []Address
	for i, word := range words {
		host, optional := strings.CutPrefix(word, "-")
		switch host {
		case "*":
			host = "0.0.0.0"
		case "::*":
			host = "::"
		}
		if _, err := netip.ParseAddr(host); err != nil && !hostName.MatchString(host) {
			return nil, nil, fmt.Errorf("value %d is not an IP address or a host name", i+1)
		}
		parsed = append(parsed, Address{host, optional})
	}
	return parsed, words, nil
})

var saveRules = list(growingList, func(words []string) ([]SaveRule, []string, error) {
	invalid := redisError("Invalid save parameters")
	if len(words)%2 != 0 {
		return nil, nil, invalid
	}
	if len(words)/2 > maxSaveRules {
		return nil, nil, fmt.Errorf("at most %d rules are allowed", maxSaveRules)
	}
	var rules []SaveRule
	for pair := range slices.Chunk(words, 2) {
		after, _, afterErr := seconds.parse(pair[0])
		changes, _, changesErr := longCount.parse(pair[1])
		if afterErr != nil || changesErr != nil || after < time.Second {
			return nil, nil, invalid
		}
		rules = append(rules, SaveRule{after, int64(changes)})
	}
	return rules, words, nil
})

// bufferLimits reads groups of client class, hard limit, soft limit and seconds.
var bufferLimits = list(patchedList, func(words []string) (limits BufferLimits, normal []string, err error) {
	if len(words)%4 != 0 {
		return limits, nil, redisError("Wrong number of arguments in buffer limit configuration.")
	}
	classes, fields := []string{"normal", "slave", "pubsub"}, []*BufferLimit{&limits.Normal, &limits.Replica, &limits.PubSub}
	groups := make([][]string, len(classes))
	for group := range slices.Chunk(words, 4) {
		name := strings.ToLower(group[0])
		if name == "replica" {
			name = "slave"
		}
		i := slices.Index(classes, name)
		if i < 0 {
			return limits, nil, redisError("Invalid client class specified in buffer limit configuration.")
		}
		hard, hardText, hardErr := fileSize.parse(group[1])
		soft, softText, softErr := fileSize.parse(group[2])
		softFor, softForText, softForErr := seconds.parse(group[3])
		if errors.Join(hardErr, softErr, softForErr) != nil {
			return limits, nil, redisError("Error in hard, soft or soft_seconds setting in buffer limit configuration.")
		}
		*fields[i], groups[i] = BufferLimit{hard, soft, softFor}, []string{name, hardText, softText, softForText}
	}
	return limits, slices.Concat(groups...), nil
})

var oomScores = checkedList(wordList, func(words []string) ([]string, error) {
	if len(words) != 3 {
		return nil, errors.New("wrong number of arguments")
	}
	for _, word := range words {
		if _, _, err := integer(-2000, 2000).parse(word); err != nil {
			return nil, redisError("Invalid oom-score-adj-values, elements must be between -2000 and 2000.")
		}
	}
	return words, nil
})

var percentiles = list(wordList, func(words []string) (percents []float64, normal []string, err error) {
	for i, word := range words {
		percent, err := strconv.ParseFloat(word, 64)
		if err != nil {
			return nil, nil, redisError("Invalid latency-tracking-info-percentiles parameters")
		}
		if !(percent >= 0 && percent <= 100) {
			return nil, nil, errors.New("latency-tracking-info-percentiles parameters should sit between [0.0,100.0]")
		}
		percents, words[i] = append(percents, percent), strconv.FormatFloat(percent, 'f', -1, 64)
	}
	return percents, words, nil
})

func someOf(choices ...string) syntax[struct{}] {
	return checkedList(wordList, func(words []string) (_ []string, err error) {
		for i, word := range words {
			if words[i], _, err = oneOf(choices...).parse(word); err != nil {
				return nil, err
			}
		}
		return words, nil
	})
}

// A redisError is worded as Redis words it, capital and full stop included.
type redisError string

func (e redisError) Error() string { return string(e) }
