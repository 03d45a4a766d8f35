package audit

import (
	"context"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/workspace-defaults/function-workspace-defaults/internal/admission"
	"github.com/workspace-defaults/function-workspace-defaults/internal/cluster"
)

// readAdmission finds the kinds whose pods admission sizes. That matters only for a workspace
// without a pod, as a pod shows it itself. A tenant may not read the bindings, so a failure is no error.
func (r *reader) readAdmission(ctx context.Context) {
	f := r.fleet
	if !slices.ContainsFunc(f.workspaces, func(w *workspace) bool { return f.pods[w.podOwner()] == nil }) {
		return
	}
	for _, version := range []string{"v1", "v1beta1"} {
		bindings := schema.GroupVersionResource{Group: "admissionregistration.k8s.io", Version: version, Resource: "mutatingadmissionpolicybindings"}
		err := cluster.Each(ctx, r.client, cluster.Query{Resource: bindings, Retry: true}, func(binding *metav1.PartialObjectMetadata) {
			f.admittedKinds = append(f.admittedKinds, admission.KindOf(binding.Name))
		})
		if err == nil {
			f.bindingsRead = true
			return
		}
	}
}

// admits reports whether admission is likely to size the next pod of a kind. Admission leaves
// no mark on a workspace, so without its bindings only other pods show that it is in use.
func (f *Fleet) admits(kind string) bool {
	if f.bindingsRead {
		return slices.Contains(f.admittedKinds, kind)
	}
	return f.admissionInUse
}
