package audit

import (
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/workspace-defaults/function-workspace-defaults/internal/storage"
)

// amount spells a measured number of bytes.
func amount(bytes int64) string {
	switch {
	case bytes == 0:
		return "0"
	case bytes < 1000<<20:
		return fmt.Sprintf("%.0f MiB", math.Ceil(float64(bytes)/(1<<20)))
	case bytes >= 1000<<30:
		return fmt.Sprintf("%.1f TiB", float64(bytes)/(1<<40))
	}
	return fmt.Sprintf("%.1f GiB", float64(bytes)/(1<<30))
}

// size spells a size that was set as a spec does. A sum such as 4Gi and 500M has
// no short spelling of that kind, so it is rounded like an amount.
func size(bytes int64) string {
	if bytes == 0 {
		return "none"
	}
	exact := storage.Bytes(bytes).String()
	if len(exact) > len("1536Mi") {
		return amount(bytes)
	}
	return exact
}

// clock spells a moment.
func clock(t time.Time) string { return t.UTC().Format("2006-01-02 15:04 MST") }

// someOf lists the first few names.
func someOf(names []string) string {
	const most = 3
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
	}
	return strings.Join(names, ", ")
}
