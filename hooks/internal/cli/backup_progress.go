package cli

import (
	"fmt"
	"io"
	"os"
	"time"

	"github.com/dustin/go-humanize"
	"golang.org/x/term"
)

const progressInterval = 100 * time.Millisecond

func isTerminal(stream io.Writer) bool {
	file, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(file.Fd())) //nolint:gosec // a descriptor fits an int
}

// readProgress keeps one line of a terminal up to date while a backup is read.
type readProgress struct {
	terminal io.Writer
	name     string
	// size is zero for a backup with no manifest, which is read once and not twice.
	size int64

	read    int64
	parsing bool
	shown   time.Time
}

func (p *readProgress) show(read int64) {
	p.parsing = p.parsing || p.size == 0 || read < p.read
	if p.read = read; time.Since(p.shown) < progressInterval {
		return
	}
	p.shown = time.Now()
	step, amount := "checking", humanize.IBytes(uint64(max(read, 0)))
	if p.parsing {
		step = "parsing"
	}
	if p.size > 0 {
		amount = fmt.Sprintf("%d%%", 100*read/p.size)
	}
	// A line that wraps cannot be rewritten, so the name is cut.
	fmt.Fprintf(p.terminal, "\r\x1b[K%s %.60s %s", step, p.name, amount)
}

func (p *readProgress) clear() { fmt.Fprint(p.terminal, "\r\x1b[K") }
