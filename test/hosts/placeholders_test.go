package hosts

import (
	"fmt"
	"regexp"
	"slices"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/workspace-defaults/function-workspace-defaults/test/operator"
)

// placeholder matches the values that only keep a map from being emptied.
var placeholder = regexp.MustCompile(`\.containers\[pulumi]\.(name|resources\.requests\.(cpu|ephemeral-storage))=|\.spec\.resources\.requests\.cpu=100m$|\.emptyDir\.sizeLimit=0$`)

// checkOnlyPlaceholders checks that got is want with nothing more than placeholders, and that
// those leave the pod as it is. A host without a history adds them where the others need not.
func checkOnlyPlaceholders(want, got map[string]any) error {
	if cmp.Equal(want, got) {
		return nil
	}
	wanted := leavesOf("", want)
	for _, leaf := range leavesOf("", got) {
		if !slices.Contains(wanted, leaf) && !placeholder.MatchString(leaf) {
			return fmt.Errorf("it has %s; -want, +got:\n%s", leaf, cmp.Diff(want, got))
		}
	}
	if diff := cmp.Diff(effectivePod(want), effectivePod(got)); diff != "" {
		return fmt.Errorf("the pod differs; -want, +got:\n%s", diff)
	}
	return checkKept("", want, got)
}

// leavesOf spells each scalar of a tree with its path.
func leavesOf(path string, node any) []string {
	var leaves []string
	switch node := node.(type) {
	case map[string]any:
		for key, value := range node {
			leaves = append(leaves, leavesOf(path+"."+key, value)...)
		}
	case []any:
		for _, entry := range node {
			fields, _ := entry.(map[string]any)
			leaves = append(leaves, leavesOf(fmt.Sprintf("%s[%v]", path, fields["name"]), entry)...)
		}
	default:
		leaves = append(leaves, fmt.Sprintf("%s=%v", path, node))
	}
	return leaves
}

// effectivePod returns a workspace's pod as the API server and the kubelet read it, or nil.
func effectivePod(workspace map[string]any) *corev1.PodSpec {
	named := operator.Unwrap(&unstructured.Unstructured{Object: clone(workspace)})
	named.SetName("any")
	pod, err := operator.Pod(named)
	if err != nil || pod == nil {
		return nil
	}
	for _, c := range pod.Spec.Containers {
		limit, limited := c.Resources.Limits[corev1.ResourceEphemeralStorage]
		if _, requested := c.Resources.Requests[corev1.ResourceEphemeralStorage]; limited && !requested && c.Resources.Requests != nil {
			c.Resources.Requests[corev1.ResourceEphemeralStorage] = limit
		}
	}
	for i, v := range pod.Spec.Volumes {
		if v.VolumeSource == (corev1.VolumeSource{}) {
			pod.Spec.Volumes[i].EmptyDir = &corev1.EmptyDirVolumeSource{}
		} else if v.EmptyDir != nil && v.EmptyDir.SizeLimit != nil && v.EmptyDir.SizeLimit.IsZero() {
			v.EmptyDir.SizeLimit = nil
		}
	}
	return &pod.Spec
}
