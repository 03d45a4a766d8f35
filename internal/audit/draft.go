package audit

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/workspace-defaults/function-workspace-defaults/internal/object"
	"github.com/workspace-defaults/function-workspace-defaults/internal/plan"
	"github.com/workspace-defaults/function-workspace-defaults/internal/policy"
	"github.com/workspace-defaults/function-workspace-defaults/internal/policy/v1beta1"
	"github.com/workspace-defaults/function-workspace-defaults/internal/report"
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

// index returns where a key is in the mapping's content, or -1. Its value follows it.
func (d draft) index(key string) int {
	for i := 0; i < len(d.Content); i += 2 {
		if d.Content[i].Value == key {
			return i
		}
	}
	return -1
}

// get returns the value of a key, or nil.
func (d draft) get(key string) *yaml.Node {
	i := d.index(key)
	if i < 0 {
		return nil
	}
	return d.Content[i+1]
}

// layer returns the layer of a profile.
func (d draft) layer() plan.Layer { return plan.ProfileLayer(d.get("name").Value) }

// namesKind reports whether a profile's match lists a kind.
func (d draft) namesKind(kind string) bool {
	match := draft{cmp.Or(d.get("match"), &yaml.Node{})}
	kinds := cmp.Or(match.get("kinds"), &yaml.Node{})
	return slices.ContainsFunc(kinds.Content, func(n *yaml.Node) bool { return n.Value == kind })
}

// set gives a key a value, and returns the key's node, which holds its comment.
// A new key goes last, but above the profiles, which can be long.
func (d draft) set(key string, value *yaml.Node) *yaml.Node {
	i := d.index(key)
	if i < 0 {
		i = d.index("profiles")
		if i < 0 {
			i = len(d.Content)
		}
		d.Content = slices.Insert(d.Content, i, text(key), nil)
	}
	d.Content[i+1] = value
	return d.Content[i]
}

// open returns the mapping or sequence at a key. It makes one if the key is absent or null.
func (d draft) open(key string, kind yaml.Kind) draft {
	i := d.index(key)
	if i < 0 || d.Content[i+1].Kind != kind {
		d.set(key, &yaml.Node{Kind: kind})
	}
	return draft{d.Content[d.index(key)+1]}
}

// profiles returns the profiles by their layers, in a policy's root.
func (d draft) profiles() map[plan.Layer]draft {
	byLayer := map[plan.Layer]draft{}
	i := d.index("profiles")
	if i < 0 {
		return byLayer
	}
	for _, n := range d.Content[i+1].Content {
		byLayer[draft{n}.layer()] = draft{n}
	}
	return byLayer
}

// storageOf returns the storage of a layer, in a policy's root. Built-in sizes are changed under defaults.
func (d draft) storageOf(layer plan.Layer) draft {
	settings, isProfile := d.profiles()[layer]
	if !isProfile {
		settings = d.open("defaults", yaml.MappingNode)
	}
	return settings.open("storage", yaml.MappingNode)
}

// addProfile adds a copy of the profile base just before it, so that what it takes
// from base keeps its other settings. Without a base, it adds an empty one at the end.
func (d draft) addProfile(name, base string) draft {
	existing := d.profiles()
	unique := name
	for n := 2; existing[plan.ProfileLayer(unique)].Node != nil; n++ {
		unique = fmt.Sprintf("%s-%d", name, n)
	}
	list := d.open("profiles", yaml.SequenceNode)
	added := draft{&yaml.Node{Kind: yaml.MappingNode}}
	added.set("name", nil)
	at := len(list.Content)
	if base != "" {
		original := existing[plan.ProfileLayer(base)].Node
		added = draft{clone(original)}
		at = slices.Index(list.Content, original)
	}
	added.set("name", text(unique))
	list.Content = slices.Insert(list.Content, at, added.Node)
	return added
}

// clone copies a YAML tree.
func clone(n *yaml.Node) *yaml.Node {
	copied := *n
	copied.Content = nil
	for _, child := range n.Content {
		copied.Content = append(copied.Content, clone(child))
	}
	return &copied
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

// comment returns paragraphs as the lines of a YAML comment.
func comment(paragraphs ...string) string {
	const width = 88
	var lines []string
	for _, paragraph := range paragraphs {
		lines = append(lines, wrap("# ", "# ", report.Escape(paragraph), width)...)
	}
	return strings.Join(lines, "\n")
}
