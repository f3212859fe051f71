package hashslot_test

import (
	"testing"

	"redoubt/internal/hashslot"
)

func TestOnlyAKeysTagCounts(t *testing.T) {
	if got := hashslot.Of([]byte("123456789")); got != 0x31c3 {
		t.Errorf("the check value of CRC-16/XMODEM is %#x", got)
	}
	for key, want := range map[string]string{
		"{a}b": "a", "b{a}{c}": "a", "{}a{b}": "{}a{b}", "a{{b}}": "{b", "a{b": "a{b", "}a{": "}a{", "": "",
	} {
		if got := hashslot.Tag([]byte(key)); string(got) != want {
			t.Errorf("the tag of %q is %q, not %q", key, got, want)
		}
	}
}

func TestSetsCombine(t *testing.T) {
	low, high := hashslot.Range(0, 100), hashslot.Range(64, hashslot.Count-1)
	for want, got := range map[string]hashslot.Set{
		"0-16383": low.With(high), "0-63": low.Without(high), "64-100": low.Within(high), "0-6,8-100": low.Without(hashslot.Range(7, 7)), "": {},
	} {
		if got.String() != want {
			t.Errorf("got %v, want %s", got, want)
		}
	}
}

func FuzzSetText(f *testing.F) {
	for _, seed := range []string{"", "5", "0-16383", "1,3-9,16383", "16384", "9-3", "-1", "4,4", "1-"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		var read, again hashslot.Set
		if read.UnmarshalText(text) != nil {
			return
		}
		if err := again.UnmarshalText([]byte(read.String())); err != nil || again != read {
			t.Errorf("%q reads as %v, and that as %v (%v)", text, read, again, err)
		}
	})
}
