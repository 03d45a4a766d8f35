//go:build e2e

// Package monitor tests audit's metrics, alerts and history against a real Prometheus
// and promtool. The API server and the kubelet are stand-ins.
package monitor

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"net/url"
	"os"
	"os/exec"
	"testing"

	"github.com/prometheus/common/model"

	"github.com/workspace-defaults/function-workspace-defaults/test/tools"
)

func TestMain(m *testing.M) { os.Exit(tools.RunIsolated(m, "prometheus", "promtool")) }

func example(t *testing.T, path string) string {
	return tools.InCheckout(t, "example", "audit", path)
}

// prometheus is a real Prometheus on loopback.
type prometheus struct {
	*tools.Process
	url string
}

func startPrometheus(t *testing.T, config, data string) prometheus {
	address := tools.FreeAddress(t)
	cmd := exec.Command(tools.Path(t, "prometheus"), "--config.file="+config, "--storage.tsdb.path="+data,
		"--storage.tsdb.retention.time=60d", "--web.listen-address="+address)
	p := prometheus{tools.Start(t, cmd), "http://" + address}
	p.Await(t, func(ctx context.Context) error {
		_, err := tools.Fetch(ctx, p.url+"/-/ready")
		return err
	})
	return p
}

// await waits until an expression has a result.
func (p prometheus) await(t *testing.T, expression string) {
	t.Helper()
	var answer struct{ Data struct{ Result model.Vector } }
	p.Await(t, func(ctx context.Context) error {
		body, err := tools.Fetch(ctx, p.url+"/api/v1/query?query="+url.QueryEscape(expression))
		if err == nil {
			err = json.Unmarshal(body, &answer)
		}
		if err == nil && len(answer.Data.Result) == 0 {
			err = errors.New("no data for " + expression)
		}
		return err
	})
}

// audit runs the product, and returns its stdout and its exit code.
func audit(t *testing.T, kubeconfig string, args ...string) (string, int) {
	var stdout bytes.Buffer
	cmd := exec.Command(tools.Product(t), append([]string{"audit", "--kubeconfig", kubeconfig}, args...)...)
	cmd.Stdout, cmd.Stderr = &stdout, t.Output()
	err := cmd.Run()
	if cmd.ProcessState == nil {
		t.Fatal(err)
	}
	return stdout.String(), cmd.ProcessState.ExitCode()
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
