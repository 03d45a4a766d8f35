package cli

import (
	"bytes"
	"io"
	"os"
	"time"

	"github.com/workspace-defaults/function-workspace-defaults/internal/manifest"
	"github.com/workspace-defaults/function-workspace-defaults/internal/report"
)

// krmInputTimeout is how long a start with no arguments waits for its input.
const krmInputTimeout = 10 * time.Second

// krmInput returns stdin if the process was started as a KRM container function,
// and otherwise nil. Both Crossplane and KRM tools pass no arguments, but only
// Crossplane sets TLS_SERVER_CERTS_DIR, and only they send a ResourceList.
func krmInput(args []string, stdin *os.File, stderr io.Writer) io.Reader {
	if len(args) > 0 || os.Getenv("TLS_SERVER_CERTS_DIR") != "" {
		return nil
	}
	// A terminal is a character device, and what a person types is not for us.
	info, err := stdin.Stat()
	if err != nil || info.Mode()&os.ModeCharDevice != 0 {
		return nil
	}

	read := make(chan []byte, 1)
	go func() {
		// If this fails or stops at the limit, decorate reads on and reports it.
		data, _ := io.ReadAll(io.LimitReader(stdin, manifest.MaxFileSize))
		read <- data
	}()
	select {
	case data := <-read:
		// Parsing is left to decorate, so that a broken ResourceList gets its error.
		if bytes.Contains(data, []byte("ResourceList")) {
			return io.MultiReader(bytes.NewReader(data), stdin)
		}
	case <-time.After(krmInputTimeout):
		report.Linef(stderr, "%s: stdin gave no whole ResourceList in %s; the decorate command waits as long as it takes", name, krmInputTimeout)
	}
	return nil
}
