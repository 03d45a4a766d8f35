package manifest

import (
	"encoding/base64"
	"strings"

	"github.com/workspace-defaults/function-workspace-defaults/internal/object"
	"github.com/workspace-defaults/function-workspace-defaults/internal/plan"
)

// warnOfEncrypted reports a document that we leave alone because of SOPS.
func warnOfEncrypted(p Planner, file string, line int) {
	p.Warn(file, line, plan.Encrypted, "a SOPS-encrypted document is left alone, as an edit would break its checksum: decorate it before it is encrypted")
}

// isEncrypted reports whether an object has the metadata that SOPS adds.
func isEncrypted(n object.Node) bool {
	metadata := n.Get("sops")
	return metadata != nil && metadata.Kind() == object.Map
}

// mayHideOurs reports whether an apiVersion is encrypted, and is too long to be
// a Secret's "v1": the cipher keeps a value's length.
func mayHideOurs(apiVersion string) bool {
	data, encrypted := strings.CutPrefix(apiVersion, "ENC[AES256_GCM,data:")
	return encrypted && strings.IndexByte(data, ',') > base64.StdEncoding.EncodedLen(len("v1"))
}

// withoutEncryptedItems warns of our encrypted items in a list, and returns the
// document with an empty map in the place of each.
func (d *decorator) withoutEncryptedItems(doc Document) object.Node {
	items := doc.Root.Get("items")
	if items == nil || items.Kind() != object.List {
		return doc.Root
	}
	shown := make([]object.Node, items.Len())
	for i := range shown {
		item := items.Index(i)
		shown[i] = item
		if isEncrypted(item) && d.isOurs(item) {
			warnOfEncrypted(d.planner, d.name, doc.LineOf(item))
			shown[i] = object.NewMap()
		}
	}
	return object.Replaced(doc.Root, object.NewPath("items"), object.NewList(shown...))
}
