package set

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"redoubt/internal/types"
)

func membersOf(s *Set) []string {
	var members []string
	for member := range s.All() {
		members = append(members, string(member))
	}
	return members
}

func integerOf(member string) (int64, bool) {
	n, err := strconv.ParseInt(member, 10, 64)
	return n, err == nil && strconv.FormatInt(n, 10) == member
}

// model is a set as a list, in the order that a client would see.
type model struct {
	members  []string
	encoding string
}

func (m *model) add(member string, limits *types.Limits) {
	if slices.Contains(m.members, member) {
		return
	}
	if len(m.members) == 0 && m.encoding != "hashtable" {
		m.encoding = "intset"
	}
	m.members = append(m.members, member)
	if _, ok := integerOf(member); !ok && m.encoding == "intset" {
		m.encoding = "listpack"
	}
	longest := slices.MaxFunc(m.members, func(a, b string) int { return len(a) - len(b) })
	switch {
	case m.encoding == "intset" && len(m.members) <= limits.IntegerSetEntries:
		slices.SortFunc(m.members, func(a, b string) int {
			x, _ := integerOf(a)
			y, _ := integerOf(b)
			return cmp.Compare(x, y)
		})
	case m.encoding == "listpack" && len(m.members) <= limits.SetEntries && len(longest) <= limits.SetValueBytes:
	default:
		m.encoding = "hashtable"
	}
}

func (m *model) verify(t *testing.T, s *Set) {
	t.Helper()
	all, want := membersOf(s), slices.Clone(m.members)
	var scanned []string
	visit := func(member []byte) { scanned = append(scanned, string(member)) }
	for cursor := s.Scan(0, 20, visit); cursor != 0; {
		cursor = s.Scan(cursor, 20, visit)
	}
	if m.encoding == "hashtable" {
		slices.Sort(all)
		slices.Sort(scanned)
		slices.Sort(want)
	}
	if s.Len() != len(want) || !slices.Equal(all, want) || !slices.Equal(scanned, want) {
		t.Fatalf("%d members: %q, scanned as %q; want %q", s.Len(), all, scanned, want)
	}
	if len(want) > 0 && (s.Encoding() != m.encoding || !slices.Contains(want, string(s.Random()))) {
		t.Fatalf("a %s that drew %q; want %+v", s.Encoding(), s.Random(), m)
	}
}

// randomMember favours the numbers on both sides of each change of width.
func randomMember(random *rand.Rand, oneStringIn int) string {
	if random.IntN(oneStringIn) == 0 {
		odd := []string{"", "a", "\x00", "01", "-0", "+1", "9223372036854775808", strings.Repeat("x", 200)}
		return odd[random.IntN(len(odd))]
	}
	n := int64(math.MaxInt64)>>(8*random.IntN(8)) + random.Int64N(5) - 2
	return strconv.FormatInt(n^-random.Int64N(2), 10)
}

func TestAgreesWithAList(t *testing.T) {
	for seed := range uint64(48) {
		random := rand.New(rand.NewPCG(seed, 0))
		limits := &types.Limits{
			IntegerSetEntries: [...]int{40, 512}[random.IntN(2)],
			SetEntries:        [...]int{30, 128}[random.IntN(2)],
			SetValueBytes:     [...]int{19, 64, 1000}[random.IntN(3)],
		}
		oneStringIn := [...]int{5, 100, math.MaxInt}[seed%3]
		s, m := new(Set), new(model)
		for _, addPercent := range []int{80, 0, 50} {
			clone, cloned := s.Clone().(*Set), model{slices.Clone(m.members), m.encoding}
			for range 300 {
				member := randomMember(random, oneStringIn)
				present := slices.Contains(m.members, member)
				contained := s.Contains([]byte(member))
				var found bool
				if random.IntN(100) < addPercent {
					found = !s.Add([]byte(member), limits)
					m.add(member, limits)
				} else {
					found = s.Remove([]byte(member))
					m.members = slices.DeleteFunc(m.members, func(other string) bool { return other == member })
				}
				if contained != present || found != present {
					t.Fatalf("seed %d: %q is contained: %v, found: %v; want %v", seed, member, contained, found, present)
				}
				if packed, ok := s.Packed(); ok && random.IntN(2) == 0 {
					s = new(Set)
					s.Reset(slices.Clip(slices.Clone(packed)))
				}
				m.verify(t, s)
			}
			cloned.verify(t, clone)
		}
	}
}

func addWords(s *Set, words string, limits *types.Limits) (added int) {
	var members [][]byte
	for word := range strings.FieldsSeq(words) {
		members = append(members, []byte(word))
	}
	return s.AddAll(members, limits)
}

func TestTheSizeOfABatchChoosesTheForm(t *testing.T) {
	limits := &types.Limits{IntegerSetEntries: 2, SetEntries: 3, SetValueBytes: 64}
	for _, test := range []struct{ before, batch, encoding string }{
		{"", "2 1", "intset"},
		{"", "2 1 1", "listpack"},
		{"", "1 1 1 1", "hashtable"},
		{"1", "1 1", "intset"},
		{"1", "1 1 1", "hashtable"},
		{"a", "a a a", "listpack"},
		{"a", "a a a a", "hashtable"},
	} {
		s := new(Set)
		if test.before != "" {
			addWords(s, test.before, limits)
		}
		before := s.Len()
		if added := addWords(s, test.batch, limits); s.Encoding() != test.encoding || added != s.Len()-before {
			t.Errorf("%+v: added %d to make a %s of %d", test, added, s.Encoding(), s.Len())
		}
	}
}

func TestIntegersTakeTheNarrowestWidth(t *testing.T) {
	for words, width := range map[string]int{"127 -128": 1, "1 128": 2, "1 -32769": 3, "1 -9223372036854775808": 8} {
		s := new(Set)
		if addWords(s, words, &types.DefaultLimits); s.Bytes() != integersHeaderBytes+2*width {
			t.Errorf("%s take %d bytes", words, s.Bytes())
		}
	}
}

func TestAlgebraAgreesWithCounting(t *testing.T) {
	random, limits := rand.New(rand.NewPCG(1, 0)), &types.Limits{IntegerSetEntries: 40, SetEntries: 30, SetValueBytes: 64}
	for range 300 {
		sets, holders := make([]*Set, 1+random.IntN(5)), map[string]int{}
		for i := range sets {
			sets[i] = new(Set)
			for range random.IntN(1 << random.IntN(9)) {
				if member := randomMember(random, 40); sets[i].Add([]byte(member), limits) {
					holders[member]++
				}
			}
		}
		check := func(name string, result *Set, belongs func(member string) bool) {
			want := 0
			for member := range holders {
				if belongs(member) {
					want++
				}
			}
			got := membersOf(result)
			if len(got) != want || slices.ContainsFunc(got, func(m string) bool { return !belongs(m) }) {
				t.Fatalf("the %s is %q, want %d members", name, got, want)
			}
		}
		check("union", Union(sets, limits), func(m string) bool { return holders[m] > 0 })
		check("intersection", Intersection(sets, limits), func(m string) bool { return holders[m] == len(sets) })
		check("difference", Difference(sets, limits), func(m string) bool { return holders[m] == 1 && sets[0].Contains([]byte(m)) })
	}
}
