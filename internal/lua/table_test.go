package lua_test

import (
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"testing"

	"redoubt/internal/lua"
)

// describe tells apart all the keys of the test below.
func describe(l *lua.State, v lua.Value) string { return fmt.Sprint(v.Type(), l.ToString(v).Text()) }

func TestTableEqualsAMap(t *testing.T) {
	random := rand.New(rand.NewPCG(*seed, 0))
	l := lua.NewState()
	odd := []lua.Value{
		lua.Bool(true), lua.Bool(false), lua.String(""), lua.LightUserdata(0), l.Globals().Value(),
		l.Registry().Value(), lua.Number(math.Inf(1)), lua.Number(math.Float64frombits(uint64(lua.TypeTable))),
	}
	for range 60 {
		table, model := l.NewTable(random.IntN(9), random.IntN(9)), map[string]float64{}
		size := pick(random, 4, 30, 300)
		for step := range 4 * size {
			n := random.IntN(size)
			key := pick(random, lua.Int(n), lua.Int(table.Len()+1), lua.Number(float64(n)+0.5),
				lua.String(fmt.Sprint(n)), pick(random, odd...))
			name := describe(l, key)
			if want, present := model[name]; table.Get(key).IsNil() == present || present && table.Get(key).Float() != want {
				t.Fatalf("with -seed %d: wrong value for %s", *seed, name)
			}
			if random.IntN(3) == 0 {
				table.Set(key, lua.Nil)
				delete(model, name)
			} else {
				table.Set(key, lua.Int(step))
				model[name] = float64(step)
			}
			if n := table.Len(); n > 0 && table.GetInt(n).IsNil() || !table.GetInt(n+1).IsNil() {
				t.Fatalf("with -seed %d: %d is not a border", *seed, n)
			}
		}
		found, visits := map[string]float64{}, 0
		for key, v := range table.All() {
			found[describe(l, key)] = v.Float()
			visits++
		}
		if !maps.Equal(found, model) || visits != len(model) {
			t.Fatalf("with -seed %d: iterated over %v, want %v", *seed, found, model)
		}
	}
}

func TestResetForgetsEverything(t *testing.T) {
	l := lua.NewState()
	table := l.NewTable(3, 0)
	table.SetInt(3, lua.Int(1))
	table.SetString("k", lua.Int(1))
	table.SetMetatable(table)
	table.SetReadOnly(true)
	for _, size := range []int{1, 3, 100} {
		table.Reset(size)
		if key, _, _ := table.Next(0); !key.IsNil() || table.Metatable() != nil || table.ReadOnly() {
			t.Errorf("something is left at size %d", size)
		}
	}
}
