package test

import (
	"fmt"
	"net"
	"strconv"
	"strings"
	"testing"
	"time"

	"redoubt/test/harness"
)

func TestMalformedRequestClosesOnlyItsConnection(t *testing.T) {
	t.Parallel()
	server := harness.Start(t, durable...)
	bystander := server.Connect()
	endless := strings.Repeat("1", 64<<10+1)
	for request, complaint := range map[string]string{
		"*x\r\n":                         "invalid multibulk length",
		"*\r\n":                          "invalid multibulk length",
		"*01\r\n":                        "invalid multibulk length",
		"*2147483648\r\n":                "invalid multibulk length",
		"*99999999999999999999\r\n":      "invalid multibulk length",
		"*1\r\n$x\r\n":                   "invalid bulk length",
		"*1\r\n$-1\r\n":                  "invalid bulk length",
		"*1\r\n$+4\r\n":                  "invalid bulk length",
		"*1\r\n$536870913\r\n":           "invalid bulk length",
		"*1\r\n$9223372036854775807\r\n": "invalid bulk length",
		"*1\r\n:1\r\n":                   "expected '$', got ':'",
		"*2\r\n$3\r\nGET\r\n*1\r\n":      "expected '$', got '*'",
		"*1\r\n\r\n":                     "expected '$', got ' '",
		"SET \"k v\r\n":                  "unbalanced quotes in request",
		"SET 'k'v x\r\n":                 "unbalanced quotes in request",
		endless:                          "too big inline request",
		"*" + endless[1:]:                "too big mbulk count string",
		"*1\r\n$" + endless[1:]:          "too big bulk count string",
	} {
		t.Run(fmt.Sprintf("%.30q", request), func(t *testing.T) {
			if strings.HasSuffix(request, "\n") {
				request += harness.Encode("SET", "after", "1")
			}
			c := harness.Dial(t, "tcp", server.Addr())
			c.Send(harness.Encode("SET", "before", "1") + request)
			c.ExpectNext("+OK", "-ERR Protocol error: "+complaint)
			c.ExpectClosed()
		})
		bystander.Expect(`["1" nil]`, "MGET", "before", "after")
	}
}

// A web page can make a browser post to a local port, with commands in the body.
func TestHTTPRequestRunsNothing(t *testing.T) {
	t.Parallel()
	server := harness.Start(t)
	for _, head := range []string{"POST / HTTP/1.1\r\n", "PUT / HTTP/1.1\r\nHost: localhost\r\n"} {
		c := server.Connect()
		c.Send(head + "\r\nSET posted 1\r\nQUIT\r\n")
		for _, err := c.Read(); err == nil; {
			_, err = c.Read()
		}
		server.Connect().Expect(":0", "EXISTS", "posted")
	}
}

func TestInlineCommands(t *testing.T) {
	t.Parallel()
	c := harness.Start(t).Connect()
	for _, exchange := range [][2]string{
		{"PING\r\n", "+PONG"},
		{"ping\n", "+PONG"},
		{"\r\n\n  \t \r\n*0\r\n*-1\r\nPING\r\n", "+PONG"},
		{"  SET \t k   v  \r\n", "+OK"},
		{"GET k\r\n", `"v"`},
		{`ECHO "a b\x00\n\"\\"` + "\r\n", `"a b\x00\n\"\\"`},
		{`ECHO 'it\'s \n'` + "\r\n", `"it's \\n"`},
		{`ECHO ""` + "\r\n", `""`},
		{"GET\r\n", "-ERR wrong number of arguments for 'get' command"},
	} {
		c.Send(exchange[0])
		c.ExpectNext(exchange[1])
	}
}

func TestRequestsSplitAtEveryByte(t *testing.T) {
	t.Parallel()
	c := harness.Start(t, durable...).Connect()
	requests := harness.Encode("SET", "key", "*1\r\n$4\r\nPING") + "STRLEN \"key\"\r\n" + harness.Encode("MGET", "", "key")
	replies := []string{"+OK", ":12", `[nil "*1\r\n$4\r\nPING"]`}
	send := func(pieces ...string) {
		for _, piece := range pieces {
			c.Send(piece)
			time.Sleep(time.Millisecond) // so that the server reads it alone
		}
		c.ExpectNext(replies...)
	}
	for cut := 1; cut < len(requests); cut++ {
		send(requests[:cut], requests[cut:])
	}
	send(strings.Split(requests, "")...)
}

// Requests and replies each exceed what the kernel buffers, so a server that
// stopped reading until its replies had left would deadlock with this client.
func TestDeepPipelineWrittenBeforeAnyRead(t *testing.T) {
	t.Parallel()
	const depth = 30000
	c := harness.Start(t, durable...).Connect()
	padding := strings.Repeat("p", 800)
	var commands [][]string
	for i := range depth {
		commands = append(commands, []string{"INCR", "n"}, []string{"ECHO", padding + strconv.Itoa(i)})
	}
	replies := c.Pipeline(commands)
	for i := range depth {
		if count, echo := replies[2*i], replies[2*i+1]; count.Int() != int64(i+1) || echo.Text != commands[2*i+1][1] {
			t.Fatalf("step %d was answered with %v and %v", i, count, echo)
		}
	}
}

func TestLargeValueSurvives(t *testing.T) {
	t.Parallel()
	server := harness.Start(t, durable...)
	value := strings.Repeat("0123456789\r\n\x00", 1<<20)
	server.Connect().Must("SET", "large", value)
	if got := server.Crash().Connect().Must("GET", "large").Text; got != value {
		t.Errorf("the value changed%s", harness.Difference(got, value))
	}
}

func TestHalfClosedConnectionGetsItsReplies(t *testing.T) {
	t.Parallel()
	server := harness.Start(t, durable...)
	c := server.Connect()
	c.Send("SET k v\r\nAPPEND k w\r\nGET k\r\n" + "*3\r\n$3\r\nSET\r\n$1\r\nk\r\n$9\r\ncut")
	harness.Check(t, c.Conn.(*net.TCPConn).CloseWrite())
	c.ExpectNext("+OK", ":2", `"vw"`)
	c.ExpectClosed()
	server.Connect().Expect(`"vw"`, "GET", "k")
}

func TestNothingRunsAfterQuit(t *testing.T) {
	t.Parallel()
	server := harness.Start(t, durable...)
	c := server.Connect()
	c.Send("SET k before\r\nQUIT\r\nSET k after\r\n")
	c.ExpectNext("+OK", "+OK")
	c.ExpectClosed()
	server.Connect().Expect(`"before"`, "GET", "k")
}
