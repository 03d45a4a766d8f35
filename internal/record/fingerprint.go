package record

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"slices"

	"github.com/workspace-defaults/function-workspace-defaults/internal/object"
)

// Fingerprint hashes a spec. Records hold it, so a change to the encoding would
// make every held workspace look changed.
func Fingerprint(spec object.Node) string {
	sum := sha256.Sum256(appendCanonical(make([]byte, 0, 1024), spec))
	return hex.EncodeToString(sum[:16])
}

// appendCanonical encodes a tree so that only equal data gives equal bytes.
// Null fields are left out, as they don't reach the cluster.
func appendCanonical(out []byte, n object.Node) []byte {
	if object.Absent(n) {
		return append(out, '~')
	}
	switch n.Kind() {
	case object.Map:
		out = append(out, '{')
		keys := n.Keys()
		if !slices.IsSorted(keys) {
			keys = slices.Sorted(slices.Values(keys))
		}
		for _, key := range keys {
			value := n.Get(key)
			if !object.Absent(value) {
				out = appendCanonical(appendText(out, 'k', key), value)
			}
		}
		return append(out, '}')
	case object.List:
		out = append(out, '[')
		for i := range n.Len() {
			out = appendCanonical(out, n.Index(i))
		}
		return append(out, ']')
	case object.String:
		return appendText(out, 's', n.Text())
	default:
		return appendText(out, 'v', n.Text())
	}
}

// appendText puts the length first, so that no text can pass for two.
func appendText(out []byte, tag byte, text string) []byte {
	return append(binary.AppendUvarint(append(out, tag), uint64(len(text))), text...)
}
