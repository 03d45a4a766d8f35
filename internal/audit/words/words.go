// Package words spells sizes, times and lists for people.
package words

import (
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/workspace-defaults/function-workspace-defaults/internal/plan"
	"github.com/workspace-defaults/function-workspace-defaults/internal/report"
)

// Amount spells a measured number of bytes.
func Amount(bytes int64) string {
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

// Size spells a size as a spec does. A sum such as 4Gi and 500M has no short spelling, so it is rounded.
func Size(bytes int64) string {
	exact := plan.Amount{Bytes: bytes}.String()
	switch {
	case bytes == 0:
		return "none"
	case len(exact) > len("1536Mi"):
		return Amount(bytes)
	}
	return exact
}

// Time spells a moment.
func Time(t time.Time) string { return t.UTC().Format("2006-01-02 15:04 MST") }

// Span spells a length of time, rounded down.
func Span(span time.Duration) string {
	const day = 24 * time.Hour
	switch {
	case span >= 2*day:
		return report.Plural(int(span/day), "day")
	case span >= 2*time.Hour:
		return report.Plural(int(span/time.Hour), "hour")
	case span >= time.Minute:
		return report.Plural(int(span/time.Minute), "minute")
	}
	return "under a minute"
}

// Some lists the first few names.
func Some(names []string) string {
	const most = 3
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
	}
	return strings.Join(names, ", ")
}

// Wrap breaks text between words. The first line starts with first, and the others with indent.
func Wrap(first, indent, text string, width int) string {
	var lines []string
	line := first
	for i, word := range strings.Fields(report.Escape(text)) {
		switch {
		case i == 0:
			line += word
		case len(line)+1+len(word) > width:
			lines = append(lines, line)
			line = indent + word
		default:
			line += " " + word
		}
	}
	return strings.Join(append(lines, line), "\n")
}
