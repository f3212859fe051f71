package tool

import (
	"fmt"
	"io"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/dustin/go-humanize"
	"golang.org/x/term"
)

const (
	terminalInterval = 200 * time.Millisecond
	plainInterval    = 5 * time.Second
	clearLine        = "\r\x1b[K"
)

// showProgress reports until stop is called, and not at all on what is quick. A total of zero is unknown.
func (o Output) showProgress(label string, totalBytes int64, doneBytes func() int64) (stop func()) {
	interval, before, after := plainInterval, "", "\n"
	if file, ok := o.Progress.(*os.File); ok && term.IsTerminal(int(file.Fd())) {
		interval, before, after = terminalInterval, clearLine, ""
	}
	stopped := make(chan struct{})
	var showing sync.WaitGroup
	showing.Go(func() {
		for {
			select {
			case <-stopped:
				_, _ = io.WriteString(o.Progress, before)
				return
			case <-time.After(interval):
			}
			done := doneBytes()
			line := label + ": " + sizeText(done)
			if totalBytes > 0 {
				line += fmt.Sprintf(" of %s (%d%%)", sizeText(totalBytes), 100*done/totalBytes)
			}
			_, _ = io.WriteString(o.Progress, before+line+after)
		}
	})
	return func() {
		close(stopped)
		showing.Wait()
	}
}

func sizeText(sizeBytes int64) string { return humanize.IBytes(uint64(sizeBytes)) }

// counter counts the bytes that are written to it.
type counter struct{ atomic.Int64 }

func (c *counter) Write(data []byte) (int, error) {
	c.Add(int64(len(data)))
	return len(data), nil
}

func (o Output) printf(format string, args ...any) { _, _ = fmt.Fprintf(o.Results, format, args...) }
