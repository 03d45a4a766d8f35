package cli

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/workspace-defaults/function-workspace-defaults/internal/record"
	"github.com/workspace-defaults/function-workspace-defaults/test/cases"
)

const plainStack = "apiVersion: pulumi.com/v1\nkind: Stack\nspec:\n  stack: dev\nmetadata:\n  name: a\n"

// decorateText runs the command over stdin. fields are those of the policy.
func decorateText(t *testing.T, text, fields string, recorded bool) (stdout, stderr string) {
	t.Helper()
	var out, log strings.Builder
	cmd := decorateCmd{policyFlags: policyFlags{PolicyInline: new(cases.Policy(fields))}, Record: recorded}
	if err := cmd.Run(streams{in: strings.NewReader(text), out: &out, err: &log}); err != nil {
		t.Fatalf("%v\n%s", err, text)
	}
	return out.String(), log.String()
}

func recordOf(t *testing.T, text string) string {
	return (&unstructured.Unstructured{Object: cases.Parse(t, text)}).GetAnnotations()[record.Annotation]
}

func TestDecorateRecordsOnlyWhenAsked(t *testing.T) {
	without, _ := decorateText(t, plainStack, "", false)
	with, _ := decorateText(t, plainStack, "", true)
	if strings.Contains(without, "annotations") || !strings.HasPrefix(with, without) || strings.Count(recordOf(t, with), "ephemeral-storage") != 2 {
		t.Errorf("want the same text, and then a record of its additions; got\n%s\nand\n%s", without, with)
	}
}

func TestDecorateReplacesACopiedRecord(t *testing.T) {
	clean, _ := decorateText(t, plainStack+"  annotations:\n    after: kept\n", "", true)
	for _, copied := range []string{
		"forged", "''", "7", "null", "'" + strings.Replace(recordOf(t, clean), `"spec":"`, `"spec":"0`, 1) + "' # of another Stack",
		"|\n      two\n      lines", ">-\n      folded\n\n      text", "over two\n      lines", "\"quoted over\n      two\"", "\n      below", "&anchor text", "!!str text",
	} {
		for _, text := range []string{
			plainStack + "  annotations:\n    " + record.Annotation + ": " + copied + "\n    after: kept\n",
			plainStack + "  annotations:\n    after: kept\n    " + record.Annotation + ": " + copied + "\n",
			strings.ReplaceAll(plainStack+"  annotations:\n    "+record.Annotation+": "+copied+"\n    after: kept\n", "\n", "\r\n"),
			plainStack + "  annotations:\n    after: kept\n    " + record.Annotation + ": " + copied,
		} {
			got, _ := decorateText(t, text, "", true)
			if diff := cmp.Diff(cases.Parse(t, clean), cases.Parse(t, got)); diff != "" {
				t.Errorf("with the annotation %q: -want, +got:\n%s", copied, diff)
			}
		}
	}
	inJSON := `{"apiVersion": "pulumi.com/v1", "kind": "Stack", "spec": {"stack": "dev"}, "metadata": {"name": "a", "annotations": {"` + record.Annotation + `": "forged"}}}`
	if got, _ := decorateText(t, inJSON, "", true); recordOf(t, got) != recordOf(t, clean) {
		t.Errorf("got %s", got)
	}
}

func TestDecorateTwiceKeepsTheRecord(t *testing.T) {
	once, _ := decorateText(t, plainStack, "", true)
	if twice, _ := decorateText(t, once, "", true); twice != once {
		t.Errorf("-once, +twice:\n%s", cmp.Diff(once, twice))
	}
	requestOnly, _ := decorateText(t, plainStack, "defaults: {storage: {limit: none, emptyDirSizeLimit: none}}", true)
	if inTwoPasses, _ := decorateText(t, requestOnly, "", true); recordOf(t, inTwoPasses) != recordOf(t, once) {
		t.Errorf("want a record of both passes, got %s", recordOf(t, inTwoPasses))
	}
}

func TestDecorateRecordsBesideATemplatesAnnotations(t *testing.T) {
	const workspace = "apiVersion: auto.pulumi.com/v1alpha1\nkind: Workspace\nmetadata:\n  name: a\n"
	got, _ := decorateText(t, workspace, "defaults: {workspaceTemplate: {metadata: {annotations: {team: a}}}}", true)
	if !strings.Contains(got, "team: a") || !strings.Contains(recordOf(t, got), `["metadata","annotations","team"]`) {
		t.Errorf("got\n%s", got)
	}
}

func TestDecorateSaysThatItHoldsNothing(t *testing.T) {
	const note = "note: rollout OnChange holds nothing back here"
	resourceList := "apiVersion: config.kubernetes.io/v1\nkind: ResourceList\nitems: [{apiVersion: pulumi.com/v1, kind: Stack}]\n" +
		"functionConfig: {apiVersion: workspacedefaults.fn.crossplane.io/v1beta1, kind: WorkspaceDefaults, rollout: OnChange}\n"
	for reason, c := range map[string]struct {
		text, policy string
		notes        int
	}{
		"It says so once.":                 {plainStack + "---\n" + plainStack, "rollout: OnChange", 1},
		"Also of a functionConfig.":        {resourceList, "", 1},
		"Not if the policy asks for none.": {plainStack, "", 0},
		"Not if there is nothing to hold.": {"kind: Service\n", "rollout: OnChange", 0},
	} {
		for _, recorded := range []bool{false, true} {
			if _, log := decorateText(t, c.text, c.policy, recorded); strings.Count(log, note) != c.notes {
				t.Errorf("%s\ngot %q", reason, log)
			}
		}
	}
}
