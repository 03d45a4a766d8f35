// Package docs_test checks that every pointer into this repository leads somewhere.
// It reads only the checkout, and follows no link to another site.
package docs_test

import (
	"bytes"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path"
	"regexp"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"
)

const repository = "https://github.com/workspace-defaults/function-workspace-defaults"

var (
	// address matches a URL in any text.
	address = regexp.MustCompile("https?://[^\\s\"'`<>()]*[\\w/]")
	// ownFile matches a URL of this repository, and captures the file and the anchor.
	ownFile = regexp.MustCompile(`^` + regexp.QuoteMeta(repository) + `(?:/(?:blob|tree)/[^/]+/([^#?]*)|/?)(?:\?[^#]*)?(?:#(.*))?$`)
	// namedPage matches a page of the manual as a comment or a message names it.
	namedPage = regexp.MustCompile(`\b(docs/[\w./-]+\.md)(?:#([\w-]+))?`)
)

// pointer is a reference to a file of the repository, or to a heading in one.
type pointer struct{ file, anchor string }

func TestEveryLinkLeadsSomewhere(t *testing.T) {
	for _, fault := range brokenLinks(t, os.DirFS("../..")) {
		t.Error(fault)
	}
}

func TestBrokenLinks(t *testing.T) {
	// The folder's name is kept apart, or the test above would take these samples for pointers.
	const docs = "docs"
	const guide = "# Guide\n## The `roll-nodes` record\n## 1. Audit, then size\n## Guide\n```shell\n# A comment\n```\n"
	tests := map[string]struct {
		reason, file, text string
		want               []string
	}{
		"Sound": {
			reason: "Links are relative to their page, and headings get the anchors that GitHub gives them.",
			file:   docs + "/page.md",
			text:   "# Top\n[a](guide.md#the-roll-nodes-record) [b](guide.md#1-audit-then-size) [c](guide.md#guide-1) [d](#top) [e](../" + docs + "/)",
		},
		"NotOurs": {
			reason: "Other sites are not checked, and Markdown in code is not a link.",
			file:   "README.md",
			text:   "[a](https://example.org/" + docs + "/gone.md) `[b](gone.md)`",
		},
		"MissingFiles": {
			reason: "Links in tables, images and reference links all count.",
			file:   "README.md",
			text:   "| A |\n|---|\n| [a](a.md) |\n\n![b](b.png) [c]\n\n[c]: ../c.md\n",
			want:   []string{"README.md: there is no a.md", "README.md: there is no b.png", "README.md: there is no ../c.md"},
		},
		"MissingHeading": {
			reason: "A comment in a code block is not a heading.",
			file:   docs + "/page.md",
			text:   "[a](guide.md#a-comment)",
			want:   []string{docs + "/page.md: " + docs + "/guide.md has no heading #a-comment"},
		},
		"NamedPage": {
			reason: "Code and scripts name pages from the top of the repository.",
			file:   ".ci/run",
			text:   "# See " + docs + "/guide.md, and " + docs + "/gone.md.",
			want:   []string{".ci/run: there is no " + docs + "/gone.md"},
		},
		"OwnURL": {
			reason: "An alert's runbook is a URL of this repository.",
			file:   "rules.yml",
			text:   "a: " + repository + "/blob/main/" + docs + "/guide.md#guide\nb: " + repository + "/blob/main/" + docs + "/guide.md#gone",
			want:   []string{"rules.yml: " + docs + "/guide.md has no heading #gone"},
		},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			tree := fstest.MapFS{docs + "/guide.md": {Data: []byte(guide)}, test.file: {Data: []byte(test.text)}}
			if diff := cmp.Diff(test.want, brokenLinks(t, tree)); diff != "" {
				t.Errorf("%s\n-want, +got:\n%s", test.reason, diff)
			}
		})
	}
}

// brokenLinks describes each pointer in a tree that leads nowhere.
func brokenLinks(t *testing.T, tree fs.FS) []string {
	t.Helper()
	var faults []string
	err := fs.WalkDir(tree, ".", func(file string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && (file == ".git" || file == "_output" || file == "vendor"):
			return fs.SkipDir
		case !entry.Type().IsRegular():
			return nil
		}
		pointers, err := pointersIn(tree, file)
		for _, p := range pointers {
			if broken := p.follow(tree); broken != nil {
				faults = append(faults, fmt.Sprintf("%s: %v", file, broken))
			}
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return faults
}

// pointersIn returns a file's links to this repository, and the pages that it names.
func pointersIn(tree fs.FS, file string) ([]pointer, error) {
	content, err := fs.ReadFile(tree, file)
	// A binary, such as the one that go build leaves here, is not ours to check.
	if err != nil || bytes.ContainsRune(content, 0) {
		return nil, err
	}
	var pointers []pointer
	for _, link := range address.FindAllString(string(content), -1) {
		if parts := ownFile.FindStringSubmatch(link); parts != nil {
			pointers = append(pointers, pointer{path.Clean(parts[1]), parts[2]})
		}
	}
	if path.Ext(file) != ".md" {
		for _, parts := range namedPage.FindAllStringSubmatch(address.ReplaceAllString(string(content), ""), -1) {
			pointers = append(pointers, pointer{parts[1], parts[2]})
		}
		return pointers, nil
	}
	for _, link := range parsePage(content).links {
		target, err := url.Parse(link)
		switch {
		case err != nil:
			return nil, fmt.Errorf("%s: %w", file, err)
		case target.IsAbs():
		case target.Path == "":
			pointers = append(pointers, pointer{file, target.Fragment})
		default:
			pointers = append(pointers, pointer{path.Join(path.Dir(file), target.Path), target.Fragment})
		}
	}
	return pointers, nil
}

// follow returns an error unless the pointer's target exists.
func (p pointer) follow(tree fs.FS) error {
	info, err := fs.Stat(tree, p.file)
	switch {
	case err != nil:
		return fmt.Errorf("there is no %s", p.file)
	case p.anchor == "":
		return nil
	case info.IsDir():
		// GitHub shows a folder's README below its files.
		return pointer{path.Join(p.file, "README.md"), p.anchor}.follow(tree)
	}
	content, err := fs.ReadFile(tree, p.file)
	if err != nil {
		return err
	}
	if !parsePage(content).anchors[p.anchor] {
		return fmt.Errorf("%s has no heading #%s", p.file, p.anchor)
	}
	return nil
}
