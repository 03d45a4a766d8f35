//go:build e2e

package monitor

import (
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/workspace-defaults/function-workspace-defaults/internal/audit/model"
	"github.com/workspace-defaults/function-workspace-defaults/test/tools"
)

type rule struct {
	Alert, Expr string
	Annotations map[string]string
}

func rules(t *testing.T) []rule {
	var file struct{ Groups []struct{ Rules []rule } }
	check(t, yaml.Unmarshal(tools.ReadFile(t, example(t, "prometheus/rules.yml")), &file))
	var all []rule
	for _, group := range file.Groups {
		all = append(all, group.Rules...)
	}
	return all
}

func TestRules(t *testing.T) {
	tools.Output(t, exec.Command(tools.Path(t, "promtool"), "check", "rules", example(t, "prometheus/rules.yml")))
	out, err := exec.Command(tools.Path(t, "promtool"), "test", "rules", example(t, "prometheus/rules_test.yml")).CombinedOutput()
	if err != nil {
		t.Errorf("%v:\n%s", err, out)
	}

	var file struct {
		Tests []struct {
			Cases []struct {
				Alertname string
				Alerts    []struct{} `json:"exp_alerts"`
			} `json:"alert_rule_test"`
		}
	}
	check(t, yaml.Unmarshal(tools.ReadFile(t, example(t, "prometheus/rules_test.yml")), &file))
	firing, silent := map[string]bool{}, map[string]bool{}
	for _, test := range file.Tests {
		for _, c := range test.Cases {
			if len(c.Alerts) > 0 {
				firing[c.Alertname] = true
			} else {
				silent[c.Alertname] = true
			}
		}
	}
	manual := string(tools.ReadFile(t, tools.InCheckout(t, "docs", "monitoring.md")))
	for _, r := range rules(t) {
		if !firing[r.Alert] || !silent[r.Alert] {
			t.Errorf("%s: want a test in which it fires, and one in which it is silent", r.Alert)
		}
		link := r.Annotations["runbook_url"]
		if !strings.HasSuffix(link, "/docs/monitoring.md#"+strings.ToLower(r.Alert)) || !strings.Contains(manual, "# "+r.Alert+"\n") {
			t.Errorf("%s: want a link to its own section of the manual, got %q", r.Alert, link)
		}
		for _, matcher := range regexp.MustCompile(`code=~?"(.*?)"`).FindAllStringSubmatch(r.Expr, -1) {
			for code := range strings.SplitSeq(matcher[1], "|") {
				if !slices.Contains(model.Codes, code) {
					t.Errorf("%s: audit has no code %s", r.Alert, code)
				}
			}
		}
	}
}
