package aof

import (
	"errors"
	"fmt"
	"io"
	"runtime"
	"slices"
	"strings"
	"testing"

	"redoubt/internal/resp"
)

func encode(lines ...string) string {
	var w resp.Writer
	for _, line := range lines {
		args := strings.Split(line, " ")
		w.Array(len(args))
		w.BulkStrings(args...)
	}
	return string(w.Bytes)
}

func readerOf(text string, offset int) *Reader {
	return NewReader(io.NewSectionReader(strings.NewReader(text), 0, int64(len(text))), int64(offset))
}

// readAll returns the units that are whole, and checks each command's offset.
func readAll(t *testing.T, text string) (units []string, wholeBytes int, err error) {
	for r := readerOf(text, 0); ; {
		commands, err := r.Next()
		unit := ""
		for _, command := range commands {
			if unit += string(command.Bytes); !strings.HasPrefix(text[command.Offset:], string(command.Bytes)) {
				t.Fatalf("%q is not at offset %d", command.Bytes, command.Offset)
			}
		}
		if err != nil {
			return units, int(r.WholeBytes()), err
		}
		units = append(units, unit)
	}
}

func expectError(t *testing.T, err error, part string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), part) {
		t.Errorf("got the error %v, want one with %q", err, part)
	}
}

var sampleItems = []string{
	"#TS:1700000000\r\n", encode("SELECT 0"), encode("SET k \r\n"), encode("SET  "), "#anything else\r\n",
	encode("multi", "INCR a", "RPUSH l 1 2 3 4 5 6 7 8 9", "Exec"), "#TS:1700000001\r\n", encode("DEL k"),
}

func TestACutAtEveryByteKeepsWhatWasWhole(t *testing.T) {
	var before string
	var want []string
	for _, item := range sampleItems {
		for kept := 1; kept <= len(item); kept++ {
			wantErr, wantBytes := ErrUnfinished, len(before)
			if kept == len(item) {
				if wantErr, wantBytes = io.EOF, len(before+item); item[0] != '#' {
					want = append(want, item)
				}
			}
			if got, wholeBytes, err := readAll(t, before+item[:kept]); !slices.Equal(got, want) || wholeBytes != wantBytes || !errors.Is(err, wantErr) {
				t.Fatalf("cut after %q: got %q, %d whole bytes and %v", item[:kept], got, wholeBytes, err)
			}
		}
		before += item
	}
}

func TestAnnotationsAndAPreambleArePassedOver(t *testing.T) {
	r := readerOf("RDB"+encode("MULTI")+"#TS:1700000007\r\n"+encode("EXEC"), len("RDB"))
	commands, err := r.Next()
	if err != nil || len(commands) != 2 || commands[0].Offset != 3 || string(commands[1].Bytes) != encode("EXEC") {
		t.Errorf("got %v and %v", commands, err)
	}
	if stamp := LastStamp(readerOf(strings.Join(sampleItems, ""), 0).file); stamp.Unix() != 1700000001 {
		t.Errorf("the last stamp is %v", stamp)
	}
}

func TestDamageIsNeverTakenForACut(t *testing.T) {
	first, last := encode("SET a 1"), encode("SET z 26")
	for damaged, cause := range map[string]string{
		"SET k v\r\n":                       `'*' and a number are due at offset 27`,
		"\x00\x00\x00\x00":                  "are due",
		"*0\r\n":                            "are due",
		"*1\n$4\nPING\n":                    "are due",
		"*2\r\n$4\r\nPING\r\n":              `'$' and a number are due at offset 41`,
		"*1\r\n$-1\r\n":                     "are due",
		"*1\r\n$3\r\nPING\r\n":              "its stated 3 bytes",
		"*1\r\n$94\r\nPING\r\n":             "its stated 94 bytes",
		"#TS:soon\r\n":                      "not a time",
		strings.Repeat("#", 2*bufferBytes):  "has no end",
		"*1\r\n$999999\r\n" + filler + crlf: "its stated 999999 bytes",
	} {
		_, _, err := readAll(t, first+damaged+last)
		expectError(t, err, cause)
		expectError(t, err, fmt.Sprintf("offset %d:", len(first)))
	}
	_, _, err := readAll(t, encode("MULTI", "MULTI", "EXEC"))
	expectError(t, err, "offset 15: a MULTI comes inside the one at offset 0")
	_, _, err = readAll(t, first+"\x00\x00")
	expectError(t, err, "are due")
}

var filler = strings.Repeat("x", 3*bufferBytes)

func TestMemoryFollowsTheLargestTransaction(t *testing.T) {
	many := strings.Repeat(encode("MULTI", "SET k "+filler, "EXEC"), 50)
	for text, want := range map[string]string{
		many:                               "EOF",
		"*1\r\n$9000000\r\n" + many:        "its stated 9000000 bytes",
		"*1\r\n$9223372036854775807\r\nx":  ErrUnfinished.Error(),
		"*9223372036854775807\r\n$0\r\n\r": ErrUnfinished.Error(),
	} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		var err error
		for r := readerOf(text, 0); err == nil; {
			_, err = r.Next()
		}
		runtime.ReadMemStats(&after)
		if expectError(t, err, want); after.TotalAlloc-before.TotalAlloc > 1<<20 {
			t.Errorf("%.30q took %d bytes", text, after.TotalAlloc-before.TotalAlloc)
		}
	}
}

// Whatever passes here must be the same commands to the parser that replays them.
func FuzzReader(f *testing.F) {
	f.Add(strings.Join(sampleItems, ""))
	f.Add("*1\r\n$99\r\nPING\r\n" + encode("PING"))
	f.Fuzz(func(t *testing.T, text string) {
		units, wholeBytes, err := readAll(t, text)
		for rest := []byte(strings.Join(units, "")); len(rest) > 0; {
			args, size, err := (&resp.Parser{MaxArgBytes: int64(len(text))}).Next(rest, nil)
			var w resp.Writer
			if w.Request(args); err != nil || size == 0 || string(w.Bytes) != string(rest[:size]) {
				t.Fatalf("%q is read as %q: %v", rest, args, err)
			}
			rest = rest[size:]
		}
		if errors.Is(err, io.EOF) != (wholeBytes == len(text)) {
			t.Fatalf("%v, after %d bytes of %d", err, wholeBytes, len(text))
		}
		if again, _, err := readAll(t, text[:wholeBytes]); !slices.Equal(again, units) || !errors.Is(err, io.EOF) {
			t.Fatalf("the whole part gives %q and %v, not %q", again, err, units)
		}
	})
}
