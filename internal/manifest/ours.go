package manifest

import (
	"io"
	"slices"
	"strings"

	"github.com/workspace-defaults/function-workspace-defaults/internal/manifest/syntax"
	"github.com/workspace-defaults/function-workspace-defaults/internal/object"
)

// isOurs goes by the document's structure or, if it has none, by its text.
func (d document) isOurs(groups []string) bool {
	if d.err != nil {
		return declares(d.text, groups)
	}
	return d.tree.Root != nil && holdsOurs(d.tree.Root, groups)
}

func holdsOurs(n object.Node, groups []string) bool {
	if group, _, ok := strings.Cut(object.StringAt(n, "apiVersion"), "/"); ok && slices.Contains(groups, group) {
		return true
	}
	if items := n.Get("items"); items != nil {
		for i := range items.Len() {
			if holdsOurs(items.Index(i), groups) {
				return true
			}
		}
	}
	inner := object.Lookup(n, "spec", "forProvider", "manifest")
	return inner != nil && holdsOurs(inner, groups)
}

// findVersion reports whether text has something like "pulumi.com/v1" for which
// accept, given the text before it, is true.
func findVersion(text string, groups []string, accept func(before string) bool) bool {
	for _, group := range groups {
		for pos := 0; ; {
			i := strings.Index(text[pos:], group)
			if i < 0 {
				break
			}
			before := text[:pos+i]
			pos += i + len(group)
			// Some JSON writers escape the slash.
			if strings.HasPrefix(strings.TrimPrefix(text[pos:], `\`), "/v") && accept(before) {
				return true
			}
		}
	}
	return false
}

// mentions is true of any text that may hold one of our objects.
func mentions(text string, groups []string) bool {
	return findVersion(text, groups, func(before string) bool {
		return before != "" && strings.IndexByte(" \t\n\"':", before[len(before)-1]) >= 0
	})
}

// lookBehind is how much text before an API version declares considers.
const lookBehind = 256

// declares reports whether text, which need not parse, sets an apiVersion key
// to one of ours outside a comment.
func declares(text string, groups []string) bool {
	return findVersion(text, groups, func(before string) bool {
		return endsInVersionKey(before[max(len(before)-lookBehind, 0):])
	})
}

func endsInVersionKey(text string) bool {
	i := strings.LastIndex(text, "apiVersion")
	if i < 0 {
		return false
	}
	line := text[strings.LastIndexAny(text[:i], "\r\n")+1 : i]
	if strings.HasPrefix(line, "#") || strings.Contains(line, " #") {
		return false
	}
	if line != "" && strings.IndexByte(" \t\"'{,", line[len(line)-1]) < 0 && !strings.HasSuffix(line, byteOrderMark) {
		return false
	}
	between, ok := strings.CutPrefix(strings.TrimLeft(text[i+len("apiVersion"):], `"' `), ":")
	for word := range strings.FieldsSeq(between) {
		ok = ok && strings.IndexByte(`"'&!|>`, word[0]) >= 0 && (len(word) == 1 || word[0] != '"')
	}
	return ok
}

// Sniff reads r in small pieces, and reports whether Decorate needs to see it.
// If not, it has none of our objects. Size is the number of bytes in r.
func Sniff(r io.Reader, size int64, groups []string) (bool, error) {
	found := mentions
	if size > MaxFileSize {
		found = declares
	}
	const piece, overlap = 64 << 10, 4 * lookBehind
	buf := make([]byte, overlap+min(size+1, piece))
	r = decodingReader(r)
	for kept := 0; ; kept = copy(buf, buf[len(buf)-overlap:]) {
		n, err := io.ReadFull(r, buf[kept:])
		if found(string(buf[:kept+n]), groups) {
			return true, nil
		}
		if err == io.EOF || err == io.ErrUnexpectedEOF { //nolint:errorlint // ReadFull returns these bare.
			return false, nil
		}
		if err != nil {
			return false, err
		}
	}
}

const encryptedWarning = "a SOPS-encrypted document is left alone, as an edit would break its checksum: decorate it before it is encrypted"

func isEncrypted(n *syntax.Node) bool {
	return object.Lookup(n, "sops", "mac") != nil
}

// withoutEncrypted returns the document's root with any encrypted items blanked
// out, or nil if all of it is encrypted.
func (d *decorator) withoutEncrypted(doc document) object.Node {
	root := doc.tree.Root
	warn := func(n *syntax.Node) { d.planner.Warn(d.name, d.lineAt(doc.offset+n.Start()), encryptedWarning) }
	if isEncrypted(root) {
		warn(root)
		return nil
	}
	items := root.Field("items")
	if items == nil || items.Kind() != object.List || !strings.Contains(doc.text, "sops") {
		return root
	}
	hidden := map[int]bool{}
	for i := range items.Len() {
		if item := items.Item(i); isEncrypted(item) && holdsOurs(item, d.groups) {
			hidden[i] = true
			warn(item)
		}
	}
	return withItems{root, blanked{items, hidden}}
}

type withItems struct {
	object.Node
	items object.Node
}

func (v withItems) Get(key string) object.Node {
	if key == "items" {
		return v.items
	}
	return v.Node.Get(key)
}

type blanked struct {
	object.Node
	hidden map[int]bool
}

func (v blanked) Index(i int) object.Node {
	if v.hidden[i] {
		return object.NewMap()
	}
	return v.Node.Index(i)
}
