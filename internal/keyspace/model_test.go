package keyspace

import (
	"bytes"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"redoubt/internal/offheap"
	"redoubt/internal/types"
	"redoubt/internal/types/list"
)

const (
	databases = 3
	startMs   = 1_000_000
)

type name struct {
	db  int
	key string
}

// held is a Value as plain data. A large list's text is its elements, joined.
type held struct {
	kind        types.Kind
	text        string
	expiresAtMs int64
}

func heldOf(value *Value) held {
	text := value.Text(new(Digits))
	if value.Large != nil {
		text = bytes.Join(slices.Collect(value.Large.(*list.List).All()), nil)
	}
	return held{value.Kind, string(text), value.ExpiresAtMs}
}

type contents map[name]held

func (want contents) expect(t *testing.T, got contents) {
	t.Helper()
	for n, h := range want {
		if g := got[n]; g != h {
			t.Fatalf("db %d, key %.20q: got %.40v of %d bytes, want %.40v of %d", n.db, n.key, g.text, len(g.text), h.text, len(h.text))
		}
	}
	if len(got) != len(want) {
		t.Fatalf("got %d keys, want %d", len(got), len(want))
	}
}

// rig makes each change to both a keyspace and a map. The seed fixes the
// changes, but not where keys fall in the tables.
type rig struct {
	View
	t      *testing.T
	random *rand.Rand
	model  contents
}

func newRig(t *testing.T, seed uint64, stripes int) *rig {
	return rigOn(t, seed, New(databases, stripes))
}

func rigOn(t *testing.T, seed uint64, space *Keyspace) *rig {
	r := &rig{t: t, random: rand.New(rand.NewPCG(seed, 0)), model: contents{}}
	r.View = space.NewView(func(db int, key []byte) {
		n := name{db, string(key)}
		if !r.HasPassed(r.model[n].expiresAtMs) {
			t.Errorf("%.20q was reported as expired, and is missing or alive", key)
		}
		delete(r.model, n)
	})
	r.NowMs = startMs
	return r
}

// keyNumber makes a few keys too long for a one-byte length, or for an entry.
func keyNumber(n int) string {
	switch key := strconv.Itoa(n); n % 1000 {
	case 1:
		return key + strings.Repeat("k", 200)
	case 2:
		return key + strings.Repeat("k", offheap.MaxBlockBytes)
	default:
		return key
	}
}

func (r *rig) text(length int) []byte {
	stem := strconv.FormatUint(r.random.Uint64(), 36)
	return bytes.Repeat([]byte(stem), length/len(stem)+1)[:length]
}

func (r *rig) anyExpiry() int64 {
	if r.random.IntN(2) == 0 {
		return 0
	}
	return r.NowMs + r.random.Int64N(200)
}

func (r *rig) anyValue() Value {
	value := Value{Kind: types.String, ExpiresAtMs: r.anyExpiry()}
	switch r.random.IntN(8) {
	case 0:
		value.IsInteger, value.Integer = true, int64(r.random.Uint64())>>r.random.IntN(64)
	case 1:
		value.Bytes = strconv.AppendInt(nil, int64(r.random.Uint64())>>r.random.IntN(64), 10)
	case 2: // on either side of the largest entry
		value.Bytes = r.text(offheap.MaxBlockBytes - r.random.IntN(30))
	case 3:
		value.Bytes = r.text(offheap.MaxBlockBytes + r.random.IntN(3000))
	case 4: // packed bytes mean nothing to the keyspace
		value.Kind, value.Bytes = types.Hash, r.text(r.random.IntN(6000))
	case 5:
		large := new(list.List)
		for value.Large == nil {
			large.PushBack(r.text(3000))
			value.Hold(large)
		}
		value.Bytes = nil
	default:
		value.Bytes = r.text(r.random.IntN(200))
	}
	return value
}

func (r *rig) put(key string, value Value) {
	want := heldOf(&value)
	r.Put([]byte(key), value)
	clear(value.Bytes) // the keyspace must have its own copy
	r.model[name{r.DB, key}] = want
}

func (r *rig) putSmall(n int, expiresAtMs int64) {
	r.put(keyNumber(n), Value{Kind: types.String, Bytes: r.text(r.random.IntN(20)), ExpiresAtMs: expiresAtMs})
}

func (r *rig) fill(from, to int) {
	for n := from; n < to; n++ {
		r.putSmall(n, 0)
	}
}

// alive returns what the model holds, unless that has expired.
func (r *rig) alive(key string) held {
	if h := r.model[name{r.DB, key}]; !r.HasPassed(h.expiresAtMs) {
		return h
	}
	return held{}
}

func (r *rig) delete(key string) {
	if want := r.alive(key) != (held{}); r.Delete([]byte(key)) != want {
		r.t.Errorf("Delete(%.20q) = %v", key, !want)
	}
	delete(r.model, name{r.DB, key})
}

func (r *rig) flush(db int) {
	r.Flush(db)
	maps.DeleteFunc(r.model, func(n name, _ held) bool { return n.db == db })
}

func (r *rig) swap(a, b int) {
	r.Swap(a, b)
	swapped := contents{}
	for n, h := range r.model {
		if n.db == a || n.db == b {
			n.db = a + b - n.db
		}
		swapped[n] = h
	}
	r.model = swapped
}

// changeKey makes any change to key, which may involve other in any database.
func (r *rig) changeKey(key, other string) {
	r.DB = r.random.IntN(databases)
	source, target, want := name{r.DB, key}, name{r.random.IntN(databases), other}, r.alive(key)
	switch choice := r.random.IntN(10); {
	case choice < 4 && want.kind == types.List:
		value, element := r.Edit([]byte(key)), r.text(20)
		value.Large.(*list.List).PushBack(element)
		r.Put([]byte(key), value)
		want.text += string(element)
		r.model[source] = want
	case choice < 4 && want.kind <= types.String:
		r.patch(key, want)
	case choice < 6 || want.kind == types.None:
		r.put(key, r.anyValue())
	case choice == 6:
		want.expiresAtMs = r.anyExpiry()
		r.SetExpiry([]byte(key), want.expiresAtMs)
		r.model[source] = want
	case choice == 7 && source != target:
		r.Copy([]byte(key), target.db, []byte(other))
		r.model[target] = want
	case choice == 8 && source != target:
		r.Move([]byte(key), target.db, []byte(other))
		r.model[target] = want
		delete(r.model, source)
	default:
		r.delete(key)
	}
	if got := r.Get([]byte(key)); heldOf(&got) != r.alive(key) {
		r.t.Errorf("%.20q differs from the model after a change", key)
	}
	r.Logged(0)
}

func (r *rig) patch(key string, old held) {
	offset, data := max(0, len(old.text)+20-r.random.IntN(100)), r.text(r.random.IntN(50))
	text := append([]byte(old.text), make([]byte, max(0, offset+len(data)-len(old.text)))...)
	copy(text[offset:], data)
	if got := r.Patch([]byte(key), offset, data); got != len(text) {
		r.t.Errorf("Patch(%.20q) = %d, want %d", key, got, len(text))
	}
	r.model[name{r.DB, key}] = held{types.String, string(text), old.expiresAtMs}
}

// churn makes some changes among the first keys, as time passes.
func (r *rig) churn(changes, keys int) {
	for range changes {
		r.changeKey(keyNumber(r.random.IntN(keys)), keyNumber(r.random.IntN(keys)))
		r.NowMs += int64(r.random.IntN(2))
	}
}

func (r *rig) verify() {
	r.t.Helper()
	for t := range r.space.allTables() {
		if err := t.check(); err != nil {
			r.t.Fatal(err)
		}
	}
	got, v := contents{}, r.space.NewView(nil)
	v.Expiry = KeepExpired
	for v.DB = range v.Databases() {
		before := len(got)
		v.Scan(0, len(r.model)+1, func(key []byte, _ types.Kind) {
			value := v.Get(key)
			got[name{v.DB, string(key)}] = heldOf(&value)
		})
		if v.Len() != len(got)-before {
			r.t.Fatalf("Len() = %d, but Scan finds %d", v.Len(), len(got)-before)
		}
	}
	r.model.expect(r.t, got)
}
