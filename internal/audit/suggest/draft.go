package suggest

import (
	"bytes"
	"fmt"
	"slices"
	"strconv"

	"go.yaml.in/yaml/v3"

	"github.com/workspace-defaults/function-workspace-defaults/internal/audit/preview"
	"github.com/workspace-defaults/function-workspace-defaults/internal/audit/words"
	"github.com/workspace-defaults/function-workspace-defaults/internal/object"
	"github.com/workspace-defaults/function-workspace-defaults/internal/plan"
	"github.com/workspace-defaults/function-workspace-defaults/internal/policy"
	"github.com/workspace-defaults/function-workspace-defaults/internal/policy/v1beta1"
	"github.com/workspace-defaults/function-workspace-defaults/internal/storage"
)

// draft is a mapping of a policy that is being rewritten.
type draft struct{ *yaml.Node }

// newDraft starts from the policy as it was written.
func newDraft(p *policy.Policy) draft {
	if p.Document != nil {
		return draft{toYAML(p.Document)}
	}
	d := draft{&yaml.Node{Kind: yaml.MappingNode}}
	d.set("apiVersion", text(v1beta1.APIVersion))
	d.set("kind", text(v1beta1.Kind))
	return d
}

// toYAML copies a tree in its own order, with its aliases spelled out.
func toYAML(n object.Node) *yaml.Node {
	out := &yaml.Node{}
	switch n.Kind() {
	case object.Map:
		out.Kind = yaml.MappingNode
		for _, key := range n.Keys() {
			out.Content = append(out.Content, text(key), toYAML(n.Get(key)))
		}
	case object.List:
		out.Kind = yaml.SequenceNode
		for i := range n.Len() {
			out.Content = append(out.Content, toYAML(n.Index(i)))
		}
		if !slices.ContainsFunc(out.Content, func(item *yaml.Node) bool { return item.Kind != yaml.ScalarNode }) {
			out.Style = yaml.FlowStyle
		}
	case object.Number:
		// As a float64, a large number would lose digits.
		out.Kind, out.Value = yaml.ScalarNode, n.Text()
	default:
		_ = out.Encode(object.ToGo(n)) // Scalars always encode.
	}
	return out
}

// text returns a string, quoted if it could be read as something else.
func text(s string) *yaml.Node {
	return toYAML(object.NewString(s))
}

// textList returns strings as a list on one line.
func textList(items ...string) *yaml.Node {
	list := &yaml.Node{Kind: yaml.SequenceNode, Style: yaml.FlowStyle}
	for _, item := range items {
		list.Content = append(list.Content, text(item))
	}
	return list
}

// get returns the value of a key, which is an empty node if there is none.
func (d draft) get(key string) draft {
	if i := d.index(key); i >= 0 {
		return draft{d.Content[i+1]}
	}
	return draft{&yaml.Node{}}
}

// index returns where a key is in the mapping's content, or -1. Its value follows it.
func (d draft) index(key string) int {
	for i := 0; i < len(d.Content); i += 2 {
		if d.Content[i].Value == key {
			return i
		}
	}
	return -1
}

// set gives a key a value, and returns the key's node, which holds its comment.
// A new key goes last, but above the profiles, which can be long, and a request goes above its caps.
func (d draft) set(key string, value *yaml.Node) *yaml.Node {
	if d.index(key) < 0 {
		at := d.index("profiles")
		if key == "request" {
			at = 0
		} else if at < 0 {
			at = len(d.Content)
		}
		d.Content = slices.Insert(d.Content, at, text(key), nil)
	}
	d.Content[d.index(key)+1] = value
	return d.Content[d.index(key)]
}

// open returns the mapping or sequence at a key. It makes one if the key is absent or null.
func (d draft) open(key string, kind yaml.Kind) draft {
	if d.get(key).Kind != kind {
		d.set(key, &yaml.Node{Kind: kind})
	}
	return d.get(key)
}

// layer returns the layer of a profile.
func (d draft) layer() plan.Layer { return plan.ProfileLayer(d.get("name").Value) }

// indexOf returns where a layer is among the profiles of a policy's root, or -1.
func (d draft) indexOf(layer plan.Layer) int {
	return slices.IndexFunc(d.get("profiles").Content, func(n *yaml.Node) bool { return draft{n}.layer() == layer })
}

// settings returns a profile or the defaults, in a policy's root.
func (d draft) settings(layer plan.Layer) draft {
	if i := d.indexOf(layer); i >= 0 {
		return draft{d.get("profiles").Content[i]}
	}
	return d.open("defaults", yaml.MappingNode)
}

// setSize sets a size in a policy's root, and returns the node that holds its comment. A value that stays keeps its spelling.
func (d draft) setSize(at preview.Setting, bytes int64) *yaml.Node {
	sizes := d.settings(at.Layer).open("storage", yaml.MappingNode)
	value := sizes.get(at.Key()).Node
	if parsed, err := storage.ParseSize(value.Value); err != nil || parsed.Bytes != bytes {
		value = text(spell(bytes))
	}
	return sizes.set(at.Key(), value)
}

// spell gives a size exactly, as a policy has it. 7.5Gi reads better than 7680Mi.
func spell(bytes int64) string {
	if bytes%requestStep == 0 && bytes > requestStep {
		return strconv.FormatFloat(float64(bytes)/(1<<30), 'f', -1, 64) + "Gi"
	}
	return storage.Bytes(bytes).String()
}

// addProfile adds a copy of the profile base just before it, so that what it takes
// from base keeps its other settings. Without a base, it adds an empty one at the end.
func (d draft) addProfile(name, base string) draft {
	unique := name
	for n := 2; d.indexOf(plan.ProfileLayer(unique)) >= 0; n++ {
		unique = fmt.Sprintf("%s-%d", name, n)
	}
	list := d.open("profiles", yaml.SequenceNode)
	added, at := draft{&yaml.Node{Kind: yaml.MappingNode}}, len(list.Content)
	if base != "" {
		at = d.indexOf(plan.ProfileLayer(base))
		_ = added.Encode(list.Content[at]) // This copies it. It came from a policy, so it encodes.
	}
	added.set("name", text(unique))
	list.Content = slices.Insert(list.Content, at, added.Node)
	return added
}

// encode returns the policy's text.
func (d draft) encode() []byte {
	var out bytes.Buffer
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	_ = encoder.Encode(d.Node) // Were it to fail, the text would not load.
	return out.Bytes()
}

// load checks the policy as its user's hosts will.
func (d draft) load() (*policy.Policy, error) {
	return policy.Parse("the suggested policy", d.encode())
}

// comment returns a paragraph as the lines of a YAML comment.
func comment(paragraph string) string { return words.Wrap("# ", "# ", paragraph, 88) }
