// Package hosts runs the shared cases and properties through every host.
package hosts

import (
	"bytes"
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/protobuf/types/known/structpb"
	"sigs.k8s.io/yaml"

	"github.com/workspace-defaults/function-workspace-defaults/defaults"
	"github.com/workspace-defaults/function-workspace-defaults/fn"
	"github.com/workspace-defaults/function-workspace-defaults/internal/decorate"
	"github.com/workspace-defaults/function-workspace-defaults/internal/manifest/files"
	"github.com/workspace-defaults/function-workspace-defaults/internal/plan"
	"github.com/workspace-defaults/function-workspace-defaults/internal/policy"
	"github.com/workspace-defaults/function-workspace-defaults/internal/record"
	"github.com/workspace-defaults/function-workspace-defaults/kratix"
	"github.com/workspace-defaults/function-workspace-defaults/test/cases"
)

// output is what a host made of an object.
type output struct {
	object map[string]any
	// messages holds its warnings and notes.
	messages string
	warned   bool
}

type host struct {
	name string
	// stateless hosts cannot know that a workspace is new.
	stateless bool
	// run takes an empty policy for the built-in one, and leaves obj alone.
	run func(t *testing.T, policy string, obj map[string]any) (output, error)
}

func allHosts(t *testing.T) []host {
	return []host{
		{"function", false, startFunction(t)},
		{"kratix", false, runKratix},
		{"decorate YAML", true, decorateAs(yaml.Marshal)},
		{"decorate JSON", true, decorateAs(json.Marshal)},
		{"Go API", true, runAPI},
	}
}

// rounds returns how many seeds a property gets. Outside CI it gets a tenth of them, so
// that make test stays quick.
func rounds(inCI uint64) uint64 {
	if os.Getenv("CI") == "true" {
		return inCI
	}
	return inCI / 10
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// clone also gives every number one type.
func clone(obj map[string]any) map[string]any {
	var out map[string]any
	must(0, json.Unmarshal(must(json.Marshal(obj)), &out))
	return out
}

func optional(policy string) *string {
	if policy == "" {
		return nil
	}
	return &policy
}

func runAPI(_ *testing.T, policy string, obj map[string]any) (output, error) {
	p := &defaults.Policy{}
	if policy != "" {
		var err error
		if p, err = defaults.Load([]byte(policy)); err != nil {
			return output{}, err
		}
	}
	obj = clone(obj)
	result := p.Decorate(obj)
	return output{clone(obj), strings.Join(append(result.Warnings, result.Notes...), "\n"), len(result.Warnings) > 0}, nil
}

func decorateAs(marshal func(any) ([]byte, error)) func(*testing.T, string, map[string]any) (output, error) {
	return func(t *testing.T, text string, obj map[string]any) (output, error) {
		p, err := policy.FromFlags(nil, optional(text))
		if err != nil {
			return output{}, err
		}
		var out bytes.Buffer
		run := decorate.NewRun(p, "")
		if err := files.Print(nil, bytes.NewReader(must(marshal(obj))), &out, run); err != nil {
			return output{}, err
		}
		var log strings.Builder
		run.Log(&log, nil)
		return output{cases.Parse(t, out.String()), log.String(), len(run.Findings.Messages(plan.Warning)) > 0}, nil
	}
}

func runKratix(t *testing.T, policy string, obj map[string]any) (output, error) {
	step := kratix.Step{OutputDir: t.TempDir(), MetadataDir: t.TempDir(), Action: "configure", WorkflowType: "resource", PolicyInline: optional(policy)}
	path := filepath.Join(step.OutputDir, "object.yaml")
	must(0, os.WriteFile(path, must(yaml.Marshal(obj)), 0o644))
	if err := step.Run(&bytes.Buffer{}); err != nil {
		return output{}, err
	}
	var status struct {
		WorkspaceDefaults struct{ Warnings, Notes []string }
	}
	must(0, yaml.Unmarshal(must(os.ReadFile(filepath.Join(step.MetadataDir, "status.yaml"))), &status))
	ours := status.WorkspaceDefaults
	decorated := cases.Parse(t, string(must(os.ReadFile(path))))
	dropRecord(decorated, obj)
	return output{decorated, strings.Join(append(ours.Warnings, ours.Notes...), "\n"), len(ours.Warnings) > 0}, nil
}

type fatalError string

func (e fatalError) Error() string { return string(e) }

func dialFunction(t *testing.T) fnv1.FunctionRunnerServiceClient {
	// Not t.TempDir, whose name can be too long for a socket's.
	dir := must(os.MkdirTemp("", "fn")) //nolint:usetesting // See above.
	socket := filepath.Join(dir, "socket")
	ctx, stop := context.WithCancel(context.Background())
	done := make(chan error, 1)
	go func() {
		done <- fn.Server{Network: "unix", Address: socket, Insecure: true, MaxRequestSize: 32 << 20}.Serve(ctx)
	}()
	conn := must(grpc.NewClient("unix://"+socket, grpc.WithTransportCredentials(insecure.NewCredentials())))
	t.Cleanup(func() {
		conn.Close()
		stop()
		if err := <-done; err != nil {
			t.Errorf("the server failed: %v", err)
		}
		os.RemoveAll(dir)
	})
	return fnv1.NewFunctionRunnerServiceClient(conn)
}

func startFunction(t *testing.T) func(*testing.T, string, map[string]any) (output, error) {
	client := dialFunction(t)
	return func(t *testing.T, policy string, obj map[string]any) (output, error) {
		req := &fnv1.RunFunctionRequest{Desired: &fnv1.State{Resources: map[string]*fnv1.Resource{"object": {Resource: must(structpb.NewStruct(obj))}}}}
		if policy != "" {
			req.Input = must(structpb.NewStruct(cases.Parse(t, policy)))
		}
		rsp, err := client.RunFunction(t.Context(), req, grpc.WaitForReady(true))
		if err != nil {
			return output{}, err
		}
		if result := rsp.GetResults()[0]; result.GetSeverity() == fnv1.Severity_SEVERITY_FATAL {
			return output{}, fatalError(result.GetMessage())
		}
		decorated := rsp.GetDesired().GetResources()["object"].GetResource().AsMap()
		dropRecord(decorated, obj)
		condition := rsp.GetConditions()[0]
		out := output{object: decorated, warned: condition.GetStatus() == fnv1.Status_STATUS_CONDITION_FALSE}
		if message := condition.GetMessage(); out.warned || strings.Contains(message, " Notes: ") {
			out.messages = message
		}
		return out, nil
	}
}

// dropRecord takes out the record, which not every host adds, and the maps that were made
// just to hold it.
func dropRecord(decorated, original map[string]any) {
	child := func(m map[string]any, key string) map[string]any {
		value, _ := m[key].(map[string]any)
		return value
	}
	items, _ := decorated["items"].([]any)
	for i, item := range items {
		if fields, isMap := item.(map[string]any); isMap {
			dropRecord(fields, original["items"].([]any)[i].(map[string]any))
		}
	}
	for decorated["kind"] == "Object" {
		manifest := func(m map[string]any) map[string]any {
			return child(child(child(m, "spec"), "forProvider"), "manifest")
		}
		decorated, original = manifest(decorated), manifest(original)
	}
	metadata := child(decorated, "metadata")
	annotations := child(metadata, "annotations")
	if _, recorded := annotations[record.Annotation]; !recorded {
		return
	}
	delete(annotations, record.Annotation)
	restore := func(holder, before map[string]any, key string) {
		if value, had := before[key]; len(child(holder, key)) == 0 {
			if holder[key] = value; !had {
				delete(holder, key)
			}
		}
	}
	restore(metadata, child(original, "metadata"), "annotations")
	restore(decorated, original, "metadata")
}
