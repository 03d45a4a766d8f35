package kratix

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"reflect"
	"regexp"
	"slices"

	yamlv3 "go.yaml.in/yaml/v3"
	"sigs.k8s.io/yaml"

	"github.com/workspace-defaults/function-workspace-defaults/internal/manifest/files"
)

// statusKey is our one key in a request's status.
const statusKey = "workspaceDefaults"

// statusFile is the status.yaml that all of a pipeline's containers share.
type statusFile struct {
	path string
	text []byte
	// fields are its top-level keys, as Kratix reads them.
	fields map[string]json.RawMessage
}

// readStatusFile reads status.yaml. A missing file counts as an empty one.
func readStatusFile(path string) (*statusFile, error) {
	text, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("cannot read the status that earlier steps wrote: %w; let them make it readable by user %d", err, os.Getuid())
	}
	f := &statusFile{path: path, text: text}
	if err := f.parse(); err != nil {
		return nil, fmt.Errorf("%w; fix the earlier step that writes it", err)
	}
	return f, nil
}

// parse checks that the text is at most one YAML map, and reads its fields.
func (f *statusFile) parse() error {
	// Kratix's parser would drop a second document without a word.
	decoder := yamlv3.NewDecoder(bytes.NewReader(f.text))
	for first := true; ; first = false {
		var document yamlv3.Node
		err := decoder.Decode(&document)
		switch {
		case errors.Is(err, io.EOF):
			return f.parseFields()
		case err != nil:
			return fmt.Errorf("%s: %w", f.path, err)
		case len(document.Content) == 0 || document.Content[0].Tag == "!!null":
		case !first:
			return fmt.Errorf("%s: it has more than one document, and Kratix reads only the first", f.path)
		case document.Content[0].Kind != yamlv3.MappingNode:
			return fmt.Errorf("%s:%d: it is not a map of status fields", f.path, document.Content[0].Line)
		}
	}
}

// parseFields uses the library that Kratix does, so that both read the same values.
func (f *statusFile) parseFields() error {
	if err := yaml.Unmarshal(f.text, &f.fields); err != nil {
		return fmt.Errorf("%s: %w", f.path, err)
	}
	return nil
}

// ourLines matches our key and the indented lines below it.
var ourLines = regexp.MustCompile(`(?m)^` + statusKey + `:.*\n(?: .*\n)*`)

// write sets our key, and leaves the other steps' text as it is.
func (f *statusFile) write(ours status) error {
	block, err := yaml.Marshal(map[string]status{statusKey: ours})
	if err != nil {
		return fmt.Errorf("cannot encode our status: %w", err)
	}
	want := map[string]json.RawMessage{}
	maps.Copy(want, f.fields)
	if err := yaml.Unmarshal(block, &want); err != nil {
		return fmt.Errorf("cannot encode our status: %w", err)
	}
	text := block
	if ourLines.Match(f.text) {
		text = ourLines.ReplaceAllLiteral(f.text, block)
	} else if len(f.fields) > 0 {
		text = slices.Concat(f.text, block)
	}
	// Some files cannot take added lines, such as one in JSON. Those are written afresh,
	// with the same values.
	var got map[string]json.RawMessage
	if yaml.Unmarshal(text, &got) != nil || !reflect.DeepEqual(got, want) {
		text, err = yaml.Marshal(want)
		if err != nil {
			return fmt.Errorf("%s: cannot encode it: %w", f.path, err)
		}
	}
	if bytes.Equal(text, f.text) {
		return nil
	}
	return files.Replace(f.path, text)
}
