package list

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"
)

// pair is a list and a plain slice that receive the same random changes.
type pair struct {
	list   *List
	model  [][]byte
	random *rand.Rand
	sizes  []int
}

// sizeMixes favor, in turn, each form and each boundary between forms.
var sizeMixes = [][]int{
	{0, 1, 2, 5},
	{3, 40, 127, 128, 129},
	{1, 255, 256, 700, maxPackedBytes - 6, maxPackedBytes - 5, maxInlineBytes},
	{0, 9, 9, 60, 300, maxInlineBytes, maxInlineBytes + 1, maxChunkBytes},
	{4, maxInlineBytes + 1},
}

func newPair(seed int) *pair {
	return &pair{list: new(List), random: rand.New(rand.NewPCG(uint64(seed), 0)), sizes: sizeMixes[seed%len(sizeMixes)]}
}

func (p *pair) fork() *pair {
	random := rand.New(rand.NewPCG(p.random.Uint64(), 0))
	return &pair{p.list.Clone().(*List), slices.Clone(p.model), random, p.sizes}
}

// element draws from few enough values for Remove to find repeats.
func (p *pair) element() []byte {
	element := make([]byte, p.sizes[p.random.IntN(len(p.sizes))])
	if len(element) > 0 {
		element[0], element[len(element)-1] = byte(p.random.IntN(2)), byte(0x7f+p.random.IntN(2))
	}
	return element
}

// seenFrom runs change on the model with the given end at index 0.
func (p *pair) seenFrom(end End, change func()) {
	if end == Back {
		slices.Reverse(p.model)
		defer func() { slices.Reverse(p.model) }()
	}
	change()
}

func (p *pair) push(end End) {
	element := p.element()
	p.list.Push(end, element)
	if end == Front {
		p.model = slices.Insert(p.model, 0, element)
	} else {
		p.model = append(p.model, element)
	}
}

func (p *pair) drop(end End, n int) {
	p.list.Drop(end, n)
	p.seenFrom(end, func() { p.model = p.model[n:] })
}

func (p *pair) remove(from End) error {
	element, limit, want := p.element(), []int{0, 1, 1, 2, 7, math.MaxInt}[p.random.IntN(6)], 0
	p.seenFrom(from, func() {
		p.model = slices.DeleteFunc(p.model, func(e []byte) bool {
			doomed := want < limit && bytes.Equal(e, element)
			if doomed {
				want++
			}
			return doomed
		})
	})
	if got := p.list.Remove(from, element, limit); got != want {
		return fmt.Errorf("removed %d, want %d", got, want)
	}
	return nil
}

func (p *pair) change() error {
	end, n := End(p.random.IntN(2) == 0), len(p.model)
	switch choice := p.random.IntN(100); {
	case choice < 20 || n == 0:
		p.push(end)
	case choice < 24:
		for range p.random.IntN(60) {
			p.push(end)
		}
	case choice < 45:
		index, element := p.random.IntN(n+1), p.element()
		p.list.Insert(index, element)
		p.model = slices.Insert(p.model, index, element)
	case choice < 60:
		index, element := p.random.IntN(n), p.element()
		p.list.Set(index, element)
		p.model[index] = element
	case choice < 75:
		p.drop(end, 1)
	case choice < 77:
		p.drop(end, p.random.IntN(n+1))
	case choice < 85:
		p.list.Rotate(end)
		p.seenFrom(end, func() { p.model = append(p.model[1:], p.model[0]) })
	case choice < 95:
		return p.remove(end)
	default:
		// The keyspace stores the bytes and later hands them to another List.
		if packed, ok := p.list.Packed(); ok {
			p.list = new(List)
			p.list.Reset(slices.Clip(bytes.Clone(packed)))
		}
	}
	return nil
}

func (p *pair) compare() (err error) {
	n := len(p.model)
	if p.list.Len() != n || !slices.EqualFunc(slices.Collect(p.list.All()), p.model, bytes.Equal) {
		return fmt.Errorf("%d elements differ from the model's %d", p.list.Len(), n)
	}
	from, skip := End(p.random.IntN(2) == 0), p.random.IntN(n+1)
	if skip < n && !bytes.Equal(p.list.At(skip), p.model[skip]) {
		return fmt.Errorf("At(%d) is wrong", skip)
	}
	p.seenFrom(from, func() {
		if n > 0 && !bytes.Equal(p.list.Peek(from), p.model[0]) {
			err = fmt.Errorf("Peek(%v) is wrong", from)
		}
		want := p.model[skip : skip+p.random.IntN(n-skip+1)]
		var got [][]byte
		for element := range p.list.Walk(from, skip) {
			if len(got) == len(want) {
				break
			}
			got = append(got, element)
		}
		if !slices.EqualFunc(got, want, bytes.Equal) {
			err = fmt.Errorf("Walk(%v, %d) is wrong", from, skip)
		}
	})
	if err != nil {
		return err
	}
	return p.list.check()
}

func (p *pair) run(steps int) error {
	for step := range steps {
		err := p.change()
		if err == nil {
			err = p.compare()
		}
		if err != nil {
			return fmt.Errorf("step %d: %w", step, err)
		}
	}
	return nil
}

func TestListMatchesModel(t *testing.T) {
	for seed := range 50 {
		if err := newPair(seed).run(500); err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
	}
}

// Under the race detector this also shows that neither writes what the other reads.
func TestCloneAndOriginalChangeIndependently(t *testing.T) {
	for seed := range 20 {
		original := newPair(seed)
		var clones sync.WaitGroup
		for range 12 {
			clone := original.fork()
			clones.Go(func() {
				if err := clone.run(10); err != nil {
					t.Errorf("seed %d, clone: %v", seed, err)
				}
			})
			frozen := original.fork()
			if err := original.run(25); err != nil {
				t.Errorf("seed %d, original: %v", seed, err)
			}
			if err := frozen.compare(); err != nil {
				t.Errorf("seed %d, untouched clone: %v", seed, err)
			}
		}
		clones.Wait()
	}
}
