package manifest

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"regexp"
	"strings"

	"golang.org/x/text/transform"
)

// versionEntry matches an apiVersion and its value, with any quotes, anchor or tag.
var versionEntry = regexp.MustCompile(`apiVersion["'\s]*:[\s\x{a0}]*(?:[&!|>]\S*\s+)*["']?([^\s"']*)`)

// declared is what the apiVersion entries of a text say about its objects.
type declared struct{ any, ours, encrypted bool }

// scanVersions looks for apiVersion entries in text that we cannot parse, or
// have not loaded. It reads a window at a time.
func scanVersions(r io.Reader, groups []string) (declared, error) {
	// Windows overlap, so that each entry is seen whole and with a margin before it.
	const margin, windowSize = 256, 32 << 10
	text := bufio.NewReaderSize(io.MultiReader(strings.NewReader(strings.Repeat("\n", margin)), r), windowSize)
	var found declared
	for {
		window, err := text.Peek(windowSize)
		for _, at := range findVersions(window) {
			if at[0] >= margin && mayPrecedeKey(string(window[at[0]-margin:at[0]])) {
				version := string(window[at[2]:at[3]])
				found.any = true
				found.ours = found.ours || inGroups(strings.Replace(version, `\/`, "/", 1), groups)
				found.encrypted = found.encrypted || mayHideOurs(version)
			}
		}
		if found.ours || errors.Is(err, io.EOF) {
			return found, nil
		}
		if err != nil {
			return found, err
		}
		_, _ = text.Discard(windowSize - 2*margin) // It is in the buffer.
	}
}

// findVersions returns the places of versionEntry. Most windows of a large file
// have none, and then need no memory for a match.
func findVersions(window []byte) [][]int {
	if !bytes.Contains(window, []byte("apiVersion")) {
		return nil
	}
	return versionEntry.FindAllSubmatchIndex(window, -1)
}

// mayPrecedeKey is false if text ends in a comment, or in the middle of a word.
func mayPrecedeKey(text string) bool {
	line := " " + strings.ReplaceAll(text[strings.LastIndexAny(text, "\r\n")+1:], byteOrderMark, " ")
	return !strings.Contains(line, " #") && strings.ContainsAny(line[len(line)-1:], " \t\"'{,")
}

// Skim reads a large file in little memory. If the file has no object to look
// at, or is over MaxFileSize and has none of ours, it returns a File that is
// opened again only to be written. Otherwise it returns nil: load the file.
func Skim(name string, size int64, open func() (io.ReadCloser, error), p Planner) (*File, error) {
	r, err := open()
	if err != nil {
		return nil, err
	}
	defer r.Close()
	found, err := scanVersions(transform.NewReader(r, toUTF8()), p.APIGroups())
	switch {
	case err != nil:
		return nil, err
	case found.ours, found.any && size <= MaxFileSize:
		return nil, nil
	case found.encrypted:
		warnOfEncrypted(p, name, 1)
	}
	return &File{open: open}, nil
}
