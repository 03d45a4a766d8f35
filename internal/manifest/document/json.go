package document

import (
	"bytes"
	"encoding/json"
	"fmt"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/workspace-defaults/function-workspace-defaults/internal/object"
)

// The YAML library cannot read all JSON: it refuses "\/", surrogate pairs and long keys.

// JSONLength returns the length of the JSON object or array that text starts with, or 0.
func JSONLength(text string) int {
	if strings.IndexAny(strings.TrimLeft(text, " \t"), "{[") != 0 {
		return 0
	}
	decoder := json.NewDecoder(strings.NewReader(text))
	if decoder.Decode(new(json.RawMessage)) != nil {
		return 0
	}
	return int(decoder.InputOffset())
}

func isJSON(text string) bool { return JSONLength(text) == len(text) }

// decodeJSON returns the tree that the YAML library would, for valid JSON.
func decodeJSON(text string) (*yaml.Node, error) {
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	doc := &yaml.Node{Kind: yaml.DocumentNode}
	open, line := []*yaml.Node{doc}, 1
	for len(open) > 1 || len(doc.Content) == 0 {
		start := decoder.InputOffset()
		token, err := decoder.Token()
		if err != nil {
			return nil, err
		}
		line += strings.Count(text[start:decoder.InputOffset()], "\n")
		if token == json.Delim('}') || token == json.Delim(']') {
			open = open[:len(open)-1]
			continue
		}
		parent, n := open[len(open)-1], nodeOf(token)
		parent.Content, n.Line = append(parent.Content, n), line
		if n.Kind != yaml.ScalarNode {
			open = append(open, n)
		}
	}
	return doc, nil
}

// nodeOf returns the scalar that a token is, or the empty map or list that it opens.
func nodeOf(token json.Token) *yaml.Node {
	switch token := token.(type) {
	case json.Delim:
		if token == '{' {
			return &yaml.Node{Kind: yaml.MappingNode}
		}
		return &yaml.Node{Kind: yaml.SequenceNode}
	case string:
		return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Style: yaml.DoubleQuotedStyle, Value: token}
	case nil:
		return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!null"}
	default:
		n := &yaml.Node{Kind: yaml.ScalarNode, Value: fmt.Sprint(token)}
		n.Tag = n.ShortTag()
		return n
	}
}

var (
	// firstIndent matches the white space that starts the first indented line.
	firstIndent = regexp.MustCompile(`[\r\n]([ \t]+)`)
	// notInYAML matches what JSON may hold raw, but not as a document of a YAML stream.
	notInYAML = regexp.MustCompile(`[\x7f-\x9f\x{feff}\x{fffe}\x{ffff}]`)
)

// printJSON prints a value with its keys in order, indented as the old text is.
func printJSON(value object.Node, old string) (string, error) {
	var compact, out bytes.Buffer
	encoder := json.NewEncoder(&compact)
	encoder.SetEscapeHTML(false)
	writeJSON(&compact, encoder, value)
	var err error
	if indent := firstIndent.FindStringSubmatch(old); indent != nil {
		err = json.Indent(&out, compact.Bytes(), "", indent[1])
	} else {
		err = json.Compact(&out, compact.Bytes())
	}
	return notInYAML.ReplaceAllStringFunc(out.String(), func(c string) string { return fmt.Sprintf(`\u%04x`, []rune(c)[0]) }), err
}

// writeJSON writes a value to out. The encoder, which writes there too, cannot fail on a string.
func writeJSON(out *bytes.Buffer, encoder *json.Encoder, value object.Node) {
	switch value.Kind() {
	case object.Map:
		out.WriteByte('{')
		for i, key := range value.Keys() {
			if i > 0 {
				out.WriteByte(',')
			}
			_ = encoder.Encode(key)
			out.WriteByte(':')
			writeJSON(out, encoder, value.Get(key))
		}
		out.WriteByte('}')
	case object.List:
		out.WriteByte('[')
		for i := range value.Len() {
			if i > 0 {
				out.WriteByte(',')
			}
			writeJSON(out, encoder, value.Index(i))
		}
		out.WriteByte(']')
	case object.String:
		_ = encoder.Encode(value.Text())
	default:
		text := spelling(value)
		if n, ok := value.(*Node); ok && json.Valid([]byte(n.written().Value)) {
			text = n.written().Value // To Kubernetes, 1.0 is not the integer 1.
		}
		out.WriteString(text)
	}
}
