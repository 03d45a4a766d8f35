package report

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"strconv"
	"strings"
	"unicode/utf16"
)

// WriteJSON writes a value as indented JSON that is safe to print in a terminal.
func WriteJSON(w io.Writer, value any) error {
	return encodeJSON(w, value, "  ")
}

// JSONLine spells a value as WriteJSON does, on one line.
func JSONLine(value any) string {
	var line strings.Builder
	if err := encodeJSON(&line, value, ""); err != nil {
		return fmt.Sprint(value)
	}
	return strings.TrimSuffix(line.String(), "\n")
}

func encodeJSON(w io.Writer, value any, indent string) error {
	encoder := json.NewEncoder(printableJSON{w})
	encoder.SetIndent("", indent)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}

// printableJSON escapes what a terminal could act on, as the encoder escapes only the
// first 32 control characters. Each write must be whole JSON.
type printableJSON struct{ io.Writer }

func (w printableJSON) Write(text []byte) (int, error) {
	out := bufio.NewWriter(w.Writer)
	for _, c := range string(text) {
		if c == '\n' || strconv.IsPrint(c) {
			_, _ = out.WriteRune(c) // Flush reports the error.
			continue
		}
		for _, unit := range utf16.Encode([]rune{c}) {
			fmt.Fprintf(out, `\u%04x`, unit)
		}
	}
	return len(text), out.Flush()
}
