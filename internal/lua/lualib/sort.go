package lualib

import "redoubt/internal/lua"

// sorter is a quicksort that makes the comparisons of Lua 5.1's, in its order.
// They decide where equal elements end up, and whether an inconsistent order is
// noticed. It works on the table itself, which the order function can see.
type sorter struct {
	l     *lua.State
	t     *lua.Table
	order lua.Value
}

// element is a value, and the index at which it was read.
type element struct {
	index int
	value lua.Value
}

// The order function may drop every other reference to the elements in hand.
// They wait in these slots after the arguments, so as to count as memory in use.
const firstSlot, secondSlot, waitingSlot = 3, 4, 5

func tableSort(l *lua.State) int {
	s := sorter{l: l, t: l.CheckTable(1)}
	if l.HasArg(2) {
		s.order = l.CheckFunction(2).Value()
	}
	l.SetTop(waitingSlot)
	s.sort(1, s.t.Len())
	return 0
}

func (s *sorter) at(index int) element { return element{index, s.t.GetInt(index)} }

func (s *sorter) swap(a, b element) {
	s.t.SetInt(a.index, b.value)
	s.t.SetInt(b.index, a.value)
}

func (s *sorter) less(a, b lua.Value) bool {
	s.l.Work(2)
	if s.order.IsNil() && a.IsNumber() && b.IsNumber() {
		return a.Float() < b.Float()
	}
	s.l.SetArg(firstSlot, a)
	s.l.SetArg(secondSlot, b)
	if s.order.IsNil() {
		return s.l.Less(a, b)
	}
	return s.l.Call1(s.order, a, b).Truthy()
}

// arrange swaps two elements if the later is the lesser, and reports whether it did.
func (s *sorter) arrange(earlier, later element) bool {
	inverted := s.less(later.value, earlier.value)
	if inverted {
		s.swap(earlier, later)
	}
	return inverted
}

// sort recurses only into the smaller part, which bounds its depth.
func (s *sorter) sort(first, last int) {
	for first < last {
		s.arrange(s.at(first), s.at(last))
		middle := (first + last) / 2
		if middle > first && !s.arrange(s.at(first), s.at(middle)) {
			s.arrange(s.at(middle), s.at(last))
		}
		if last-first < 3 {
			return
		}
		if split := s.partition(first, middle, last); split-first < last-split {
			s.sort(first, split-1)
			first = split + 1
		} else {
			s.sort(split+1, last)
			last = split - 1
		}
	}
}

// partition returns where the element from the middle belongs.
func (s *sorter) partition(first, middle, last int) int {
	pivot := s.at(middle)
	s.swap(pivot, s.at(last-1))
	for left, right := s.at(first), s.at(last-1); ; s.swap(left, right) {
		for left = s.at(left.index + 1); s.less(left.value, pivot.value); left = s.at(left.index + 1) {
			s.checkOrder(left.index <= last)
		}
		s.l.SetArg(waitingSlot, left.value)
		for right = s.at(right.index - 1); s.less(pivot.value, right.value); right = s.at(right.index - 1) {
			s.checkOrder(right.index >= first)
		}
		if right.index < left.index {
			s.swap(s.at(last-1), s.at(left.index))
			return left.index
		}
	}
}

func (s *sorter) checkOrder(inRange bool) {
	if !inRange {
		s.l.Errorf("invalid order function for sorting")
	}
}
