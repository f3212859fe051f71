package zsetcmd

import (
	"iter"

	"redoubt/internal/command"
	"redoubt/internal/types"
	"redoubt/internal/types/set"
	"redoubt/internal/types/zset"
)

// scored is what ZUNION and its kin need of a collection.
type scored interface {
	Len() int
	All() iter.Seq2[[]byte, float64]
	Score(member []byte) (score float64, found bool)
}

// plainSet gives every member of a set the score 1.
type plainSet struct{ *set.Set }

func (s plainSet) Score(member []byte) (float64, bool) { return 1, s.Contains(member) }

func (s plainSet) All() iter.Seq2[[]byte, float64] {
	return func(yield func([]byte, float64) bool) {
		s.Set.All()(func(member []byte) bool { return yield(member, 1) })
	}
}

type input struct {
	scored
	weight float64
}

// weigh rounds the product. Without the conversion some processors would fuse it with a later sum.
func (in input) weigh(score float64) float64 { return float64(in.weight * score) }

// readInputs reads "numkeys key...", and returns the arguments after that.
func readInputs(c *command.Context, args [][]byte) (inputs []input, options [][]byte, err error) {
	count, err := command.Int(args[0])
	switch {
	case err != nil:
		return nil, nil, err
	case count < 1:
		return nil, nil, command.Errorf("ERR at least 1 input key is needed for '%s' command", c.Spec.FullName)
	case count >= int64(len(args)):
		return nil, nil, command.ErrSyntax
	}
	inputs = make([]input, count)
	for i, key := range args[1 : 1+count] {
		inputs[i].weight = 1
		if inputs[i].scored, err = readScored(c, key); err != nil {
			return nil, nil, err
		}
	}
	return inputs, args[1+count:], nil
}

func readScored(c *command.Context, key []byte) (scored, error) {
	if c.Keys.Get(key).Kind == types.Set {
		s, err := command.Read[set.Set](c, key)
		return plainSet{s}, err
	}
	return command.Read[zset.SortedSet](c, key)
}
