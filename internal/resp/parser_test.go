package resp

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"
)

const testMaxArgBytes = 1 << 20

// parse feeds a stream to a parser in pieces, whose sizes come from nextPiece.
func parse(p Parser, stream string, nextPiece func() int) (requests [][]string, err error) {
	input := []byte(stream)
	for start, end := 0, 0; ; {
		args, size, err := p.Next(input[start:end:end], nil)
		switch {
		case size > 0:
			request := []string{}
			for _, arg := range args {
				request = append(request, string(arg))
			}
			requests, start = append(requests, request), start+size
		case err != nil || end == len(input):
			return requests, err
		default:
			end = min(end+nextPiece(), len(input))
		}
	}
}

func piecesOf(size int) func() int { return func() int { return size } }

var streams = map[string][][]string{
	"*2\r\n$3\r\nGET\r\n$1\r\nk\r\n*1\r\n$4\r\nPING\r\n": {{"GET", "k"}, {"PING"}},
	"*2\r\n$0\r\n\r\n$10\r\n\r\n*1\r\n$\x00\r\n\r\n":     {{"", "\r\n*1\r\n$\x00\r\n"}},
	"*0\r\n*-1\r\n\r\n\n":                                {{}, {}, {}, {}},
	"SET k \"a b\"\r\nPING\n*1\r\n$1\r\nx\r\n":           {{"SET", "k", "a b"}, {"PING"}, {"x"}},
	"PING\r\n*2147483647\r\n$1048576\r\nunfinished":      {{"PING"}},
}

func TestRequests(t *testing.T) {
	for stream, want := range streams {
		for size := 1; size <= len(stream); size++ {
			if got, err := parse(Parser{MaxArgBytes: testMaxArgBytes}, stream, piecesOf(size)); err != nil || !reflect.DeepEqual(got, want) {
				t.Fatalf("%q in pieces of %d: got %q, %v", stream, size, got, err)
			}
		}
	}
}

func TestWrittenRequestsComeBackHoweverTheyAreCut(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	for range 200 {
		var w Writer
		want := make([][]string, 1+random.IntN(5))
		for i := range want {
			args := make([][]byte, 1+random.IntN(1<<random.IntN(8)))
			for j := range args {
				for range random.IntN(1 << random.IntN(11)) {
					args[j] = append(args[j], "\r\n*$1a"[random.IntN(6)])
				}
				want[i] = append(want[i], string(args[j]))
			}
			w.Request(args)
		}
		got, err := parse(Parser{MaxArgBytes: testMaxArgBytes}, string(w.Bytes), func() int { return 1 + random.IntN(1<<random.IntN(10)) })
		if err != nil || !reflect.DeepEqual(got, want) {
			t.Fatalf("%q: got %q, %v", w.Bytes, got, err)
		}
	}
}

func TestProtocolErrors(t *testing.T) {
	long := strings.Repeat("1", MaxLineBytes)
	for _, c := range []struct {
		stream, want    string
		unauthenticated bool
	}{
		{stream: "*x\r\n", want: "invalid multibulk length"},
		{stream: "*01\r\n", want: "invalid multibulk length"},
		{stream: "*2147483648\r\n", want: "invalid multibulk length"},
		{stream: "*" + long, want: "too big mbulk count string"},
		{stream: "*1\r\n+1\r\n", want: "expected '$', got '+'"},
		{stream: "*1\r\n$-1\r\n", want: "invalid bulk length"},
		{stream: "*1\r\n$\r\n", want: "invalid bulk length"},
		{stream: "*1\r\n$1048577\r\n", want: "invalid bulk length"},
		{stream: "*1\r\n$" + long, want: "too big bulk count string"},
		{stream: "GET \"k\r\n", want: "unbalanced quotes in request"},
		{stream: long + "\n"},
		{stream: long + "1\n", want: "too big inline request"},
		{stream: "*10\r\n$16384\r\n", unauthenticated: true},
		{stream: "*11\r\n", want: "unauthenticated multibulk length", unauthenticated: true},
		{stream: "*1\r\n$16385\r\n", want: "unauthenticated bulk length", unauthenticated: true},
	} {
		var want error
		if c.want != "" {
			want = ProtocolError(c.want)
		}
		for _, size := range []int{1, len(c.stream)} {
			p := Parser{MaxArgBytes: testMaxArgBytes, Unauthenticated: c.unauthenticated}
			if _, err := parse(p, c.stream, piecesOf(size)); !errors.Is(err, want) {
				t.Errorf("%.30q in pieces of %d: got %v, want %v", c.stream, size, err, want)
			}
		}
	}
}

func TestParsingAllocatesNothing(t *testing.T) {
	p, room := Parser{MaxArgBytes: 512 << 20}, make([][]byte, 0, 2)
	for _, stream := range []string{"*2\r\n$3\r\nGET\r\n$1\r\nk\r\n", "*2000000000\r\n$500000000\r\n"} {
		input := []byte(stream)
		if allocations := testing.AllocsPerRun(10, func() { _, _, _ = p.Next(input, room) }); allocations > 0 {
			t.Errorf("%q: %v allocations", stream, allocations)
		}
	}
}

func TestAnIncompleteRequestIsNeitherHeldNorReadTwice(t *testing.T) {
	p, room := Parser{MaxArgBytes: testMaxArgBytes}, make([][]byte, 1)
	input := []byte("*3\r\n$1\r\na\r\n$1\r\n")
	if args, _, _ := p.Next(input, room[:0]); len(args) > 0 || room[0] != nil {
		t.Errorf("the parser left %q", room)
	}
	input[len("*3\r\n")] = '!'
	if _, _, err := p.Next(input, nil); err != nil {
		t.Errorf("the first argument was read again: %v", err)
	}
	p.Reset()
	if _, _, err := p.Next(input, nil); err == nil {
		t.Error("after Reset, the first argument was not read again")
	}
}

func FuzzCutsChangeNothing(f *testing.F) {
	for stream := range streams {
		f.Add(stream, uint8(2))
	}
	f.Add("*1\r\n$1\r\nk\r\n*1\r\n\r\n", uint8(0))
	f.Fuzz(func(t *testing.T, stream string, pieceBytes uint8) {
		stream = stream[:min(len(stream), MaxLineBytes)] // past that, the cut decides which error a bad header gets
		p := Parser{MaxArgBytes: testMaxArgBytes}
		whole, wholeErr := parse(p, stream, piecesOf(len(stream)))
		cut, cutErr := parse(p, stream, piecesOf(1+int(pieceBytes)))
		if !reflect.DeepEqual(whole, cut) || fmt.Sprint(wholeErr) != fmt.Sprint(cutErr) {
			t.Fatalf("whole: %q, %v; cut: %q, %v", whole, wholeErr, cut, cutErr)
		}
	})
}
