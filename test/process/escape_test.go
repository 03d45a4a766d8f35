package process

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"unicode"

	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/workspace-defaults/function-workspace-defaults/test/cases"
	"github.com/workspace-defaults/function-workspace-defaults/test/tools"
)

// hostile clears the screen in two ways, reverses the text, and forges a line.
const hostile = "a\x1b[2J\u009b2J\u202e\r\nwarning: fake"

// withHostile puts hostile, as a YAML string, in place of each NAME.
func withHostile(text string) string {
	return strings.ReplaceAll(text, "NAME", fmt.Sprintf("%+q", hostile))
}

// Each of these draws a message that repeats the hostile text.
var (
	hostileStack  = withHostile("apiVersion: pulumi.com/v1\nkind: Stack\nmetadata: {name: NAME, namespace: NAME}\nspec: {workspaceTemplate: {spec: {resources: {requests: {ephemeral-storage: 0}}}}}\n")
	hostilePolicy = withHostile(cases.Policy("defaults: {NAME: 1}"))
)

func checkEscaped(t *testing.T, text string) {
	t.Helper()
	if !strings.Contains(text, "fake") {
		t.Errorf("the output doesn't repeat the text, so this checks nothing: %q", text)
	}
	unprintable := func(r rune) bool { return !unicode.IsPrint(r) && r != '\n' && r != '\t' }
	if strings.ContainsFunc(text, unprintable) || strings.Contains(text, "\nwarning: fake") {
		t.Errorf("the text is printed raw: %q", text)
	}
}

func TestCommandsEscapeUsersText(t *testing.T) {
	t.Parallel()
	files := map[string]string{
		"name/stack.yaml":             hostileStack,
		"size/stack.yaml":             withHostile(stack + "  workspaceTemplate: {spec: {podTemplate: {spec: {containers: [], volumes: [{name: NAME, emptyDir: {sizeLimit: NAME}}]}}}}\n"),
		"key/stack.yaml":              withHostile(stack + "  config: {NAME: 1, NAME: 2}\n"),
		"file/" + hostile + ".yaml":   stack,
		"broken/" + hostile + ".yaml": stack + "  config: [\n",
		"policies/key.yaml":           hostilePolicy,
		"policies/" + hostile:         "[",
		"policies/template.yaml":      withHostile(cases.Policy("defaults: {workspaceTemplate: {spec: {NAME: 1}}}")),
		"policies/profile.yaml":       withHostile(cases.Policy("profiles: [{name: NAME, match: {names: [NAME]}}, {name: NAME}]")),
	}
	commands := map[string][]string{
		"an unknown command": {hostile},
		"an unknown flag":    {"decorate", "--" + hostile},
		"a flag's value":     {"--max-recv-message-size", hostile},
		"certificates":       {"--tls-certs-dir", hostile},
		"a network":          {"--insecure", "--network", hostile, "--address=127.0.0.1:0"},
		"a metadata dir":     {"kratix", "--output-dir", "file", "--metadata-dir", hostile},
		"decorate, a name":   {"decorate", "name"},
	}
	for name, command := range map[string][]string{"decorate": {"decorate", "-w"}, "explain": {"explain"}, "kratix": {"kratix", "--metadata-dir=", "--output-dir"}} {
		for _, dir := range []string{"name", "size", "key", "file", "broken", hostile} {
			commands[fmt.Sprintf("%s, %q", name, dir)] = slices.Concat(command, []string{dir})
		}
	}
	for name, command := range map[string][]string{"decorate": {"decorate"}, "kratix": {"kratix", "--output-dir=file"}, "serve": {"serve"}} {
		for _, policy := range []string{"key.yaml", "template.yaml", "profile.yaml", hostile, hostile + ".absent"} {
			commands[fmt.Sprintf("%s, policy %q", name, policy)] = slices.Concat(command, []string{"--policy", "policies/" + policy})
		}
	}
	for name, args := range commands {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			for path, content := range files {
				tools.WriteFile(t, filepath.Join(dir, path), []byte(content))
			}
			got := execute(t, dir, "", args...)
			checkEscaped(t, got.stdout+got.stderr)
		})
	}
}

func TestServerEscapesUsersText(t *testing.T) {
	t.Parallel()
	for _, debug := range []string{"--debug=false", "--debug=true"} {
		s := startServer(t, nil, "--insecure", debug)
		conn := s.dial(t, insecure.NewCredentials())
		req := stackRequest(t)
		req.Observed = &fnv1.State{Composite: &fnv1.Resource{Resource: must(structpb.NewStruct(cases.Parse(t, hostileStack)))}}
		req.Desired.Resources[hostile] = req.GetObserved().GetComposite()
		must(run(t.Context(), conn, req))
		req.Input = must(structpb.NewStruct(cases.Parse(t, hostilePolicy)))
		must(run(t.Context(), conn, req))

		must(0, s.Process.Signal(syscall.SIGTERM))
		must(0, s.Wait())
		checkEscaped(t, s.log.String())
	}
}
