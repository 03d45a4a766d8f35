package kratix

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"path/filepath"

	"github.com/workspace-defaults/function-workspace-defaults/internal/decorate"
	"github.com/workspace-defaults/function-workspace-defaults/internal/manifest"
	"github.com/workspace-defaults/function-workspace-defaults/internal/manifest/files"
	"github.com/workspace-defaults/function-workspace-defaults/internal/object"
	"github.com/workspace-defaults/function-workspace-defaults/internal/planner"
	"github.com/workspace-defaults/function-workspace-defaults/internal/policy"
	"github.com/workspace-defaults/function-workspace-defaults/internal/record"
)

// history holds the workspaces that a request's Works have shipped.
type history struct {
	pipeline, outputDir string
	// restarted says that an earlier attempt at this run may have decorated some files.
	restarted bool
	shipped   map[kindAndName][]shipment
}

type kindAndName struct{ kind, name string }

// shipment is one workspace in a Work. There may be namesakes, for several destinations.
type shipment struct {
	namespace, pipeline, file string
	// spec is the fingerprint of what its generator wrote.
	spec string
	// manifest is JSON, which takes a fraction of a tree's memory.
	manifest []byte
}

// add reads the workspaces of a Work.
func (h *history) add(w work) error {
	for _, group := range w.Spec.Groups {
		for _, file := range group.Workloads {
			var text []byte
			reader, err := file.open()
			if err == nil {
				text, err = io.ReadAll(io.LimitReader(reader, manifest.MaxFileSize))
			}
			if err != nil {
				return fmt.Errorf("%s: the content of %s is not gzip in base64: %w; delete that Work only if its workspaces may count as new", w.Metadata.Name, file.Path, err)
			}
			c := collector{Run: decorate.NewRun(policy.BuiltIn(), ""), history: h, from: shipment{pipeline: w.Metadata.Labels[pipelineLabel], file: file.Path}}
			// Kratix ships any file. One that is no valid manifest has made no workspace.
			_ = files.Visit(nil, bytes.NewReader(text), c)
		}
	}
	return nil
}

// collector adds the workspaces of one file to a history. It is a manifest.Planner that plans nothing.
type collector struct {
	*decorate.Run
	history *history
	from    shipment
}

// Plan implements manifest.Planner.
func (c collector) Plan(doc manifest.Document) ([]object.Edit, error) {
	for _, t := range planner.Find(doc.Root, planner.Scope{}) {
		if !t.IsWorkspace() {
			continue
		}
		s := c.from
		s.namespace, s.spec = t.Namespace, t.Fingerprint()
		if r := record.Read(t.Object); r.HasSpec() {
			s.spec = r.Spec
		}
		s.manifest, _ = json.Marshal(object.ToGo(t.Object)) // A node is always JSON.
		key := kindAndName{t.Kind(), t.Name}
		c.history.shipped[key] = append(c.history.shipped[key], s)
	}
	return nil, nil
}

// of returns the history of the workspaces in a file of the output.
func (h *history) of(path string) planner.History {
	file, _ := filepath.Rel(h.outputDir, path) // The file only ranks namesakes.
	return func(t planner.Target) (planner.Target, record.Previous) {
		shipped := t.Object
		// A restarted step plans its own output as if that had shipped, which leaves it as it is.
		own := record.Read(t.Object)
		if !h.restarted || !own.HasSpec() || own.By != record.Kratix || !t.HasValuesOf(own) {
			shipped = h.find(t, file)
		}
		return t, record.Previous{Shipped: shipped, Record: record.Read(shipped), Verbatim: true, Writer: record.Kratix}
	}
}

// find returns what was last shipped for a workspace, or nil. Among namesakes it prefers the
// same pipeline, then the same file, and then the same spec.
func (h *history) find(t planner.Target, file string) object.Node {
	var best []byte
	bestRank, spec := -1, t.Fingerprint()
	for _, s := range h.shipped[kindAndName{t.Kind(), t.Name}] {
		// A manifest without a namespace gets one at its destination, which may be any.
		if s.namespace != t.Namespace && s.namespace != "" && t.Namespace != "" {
			continue
		}
		rank := 0
		for _, same := range []bool{s.namespace == t.Namespace, s.pipeline == h.pipeline, s.file == file, s.spec == spec} {
			rank *= 2
			if same {
				rank++
			}
		}
		if rank > bestRank {
			best, bestRank = s.manifest, rank
		}
	}
	if best == nil {
		return nil
	}
	var tree any
	decoder := json.NewDecoder(bytes.NewReader(best))
	decoder.UseNumber()
	_ = decoder.Decode(&tree) // The collector encoded it.
	return object.FromGo(tree)
}
