package process

import (
	"context"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/workspace-defaults/function-workspace-defaults/test/tools"
)

// The image has one entrypoint, which Crossplane and KRM tools both start with no arguments.
func TestStartWithNoArguments(t *testing.T) {
	t.Parallel()
	const (
		list = "apiVersion: config.kubernetes.io/v1\nkind: ResourceList\nitems:\n- {apiVersion: pulumi.com/v1, kind: Stack, metadata: {name: app}, spec: {stack: dev}}\n"
		json = `{"apiVersion": "config.kubernetes.io/v1", "items": [{"apiVersion": "pulumi.com/v1", "kind": "Stack", "metadata": {"name": "app"}, "spec": {"stack": "dev"}}], "kind": "ResourceList"}`

		noCertificates = "function-workspace-defaults: no TLS certificates: set --tls-certs-dir or TLS_SERVER_CERTS_DIR, or pass --insecure to run locally; --help lists the other commands\n"
		noInput        = "function-workspace-defaults: stdin gave no whole ResourceList in 10s; the decorate command waits as long as it takes\n"
	)
	decorated := func(stdin string, code int, part string) result {
		got := execute(t, "", stdin, "decorate")
		if got.code != code || !strings.Contains(got.stdout+got.stderr, part) {
			t.Fatalf("decorate gave %+v, want exit code %d and %q", got, code, part)
		}
		return got
	}
	open := func(path string) io.Reader {
		file := must(os.Open(path))
		t.Cleanup(func() { file.Close() })
		return file
	}
	neverClosed := func(text string) io.Reader {
		reader, writer, err := os.Pipe()
		must(0, err)
		must(writer.WriteString(text))
		t.Cleanup(func() { writer.Close() })
		return reader
	}
	file := filepath.Join(t.TempDir(), "list.yaml")
	tools.WriteFile(t, file, []byte(list))
	const badPolicy = list + "functionConfig: {kind: WorkspaceDefaults}\n"

	for _, c := range []struct {
		reason, certificates string
		stdin                io.Reader
		want                 result
	}{
		{reason: "A ResourceList is decorated.", stdin: strings.NewReader(list), want: decorated(list, 0, "4Gi")},
		{reason: "It may be JSON.", stdin: strings.NewReader(json), want: decorated(json, 0, "4Gi")},
		{reason: "It may come from a file.", stdin: open(file), want: decorated(list, 0, "4Gi")},
		{reason: "Its bad policy is an error.", stdin: strings.NewReader(badPolicy), want: decorated(badPolicy, 1, "functionConfig")},
		{reason: "So is its bad YAML.", stdin: strings.NewReader(list + "- [\n"), want: decorated(list+"- [\n", 1, "stdin")},
		{reason: "No stdin means the server.", want: result{1, "", noCertificates}},
		{reason: "So does an empty one.", stdin: strings.NewReader(""), want: result{1, "", noCertificates}},
		{reason: "So does other input.", stdin: strings.NewReader(stack), want: result{1, "", noCertificates}},
		{reason: "A terminal is not read.", stdin: open("/dev/ptmx"), want: result{1, "", noCertificates}},
		{reason: "A silent pipe is given up on.", stdin: neverClosed(""), want: result{1, "", noInput + noCertificates}},
		{reason: "So is one that stalls.", stdin: neverClosed(list), want: result{1, "", noInput + noCertificates}},
		{
			reason: "Crossplane's variable means the server, whatever is on stdin.", certificates: "absent", stdin: strings.NewReader(list),
			want: result{1, "", "function-workspace-defaults: absent: cannot load X509 keypair: open absent/tls.crt: no such file or directory; it must hold tls.crt, tls.key and ca.crt\n"},
		},
	} {
		t.Run(c.reason, func(t *testing.T) {
			t.Parallel()
			ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
			defer cancel()
			cmd := exec.CommandContext(ctx, tools.Product(t))
			cmd.Stdin, cmd.Env = c.stdin, []string{"TLS_SERVER_CERTS_DIR=" + c.certificates}
			if diff := cmp.Diff(c.want, finish(t, cmd), cmp.AllowUnexported(result{})); diff != "" {
				t.Errorf("-want, +got:\n%s", diff)
			}
		})
	}
}
