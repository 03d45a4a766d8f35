package platform

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/workspace-defaults/function-workspace-defaults/test/cluster"
	"github.com/workspace-defaults/function-workspace-defaults/test/node"
	"github.com/workspace-defaults/function-workspace-defaults/test/tools"
)

// kratixUser runs Kratix's own containers.
const kratixUser = 65532

// pipelineAccess takes the account's name and namespace, and the group and plural of the request.
const pipelineAccess = `
apiVersion: v1
kind: ServiceAccount
metadata: {name: %[1]s, namespace: %[2]s}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: %[1]s, namespace: %[2]s}
rules:
  - {apiGroups: [%[3]s], resources: [%[4]s, %[4]s/status], verbs: [get, list, update, create, patch]}
  - {apiGroups: [platform.kratix.io], resources: [works], verbs: ["*"]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: %[1]s, namespace: %[2]s}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: %[1]s}
subjects: [{kind: ServiceAccount, name: %[1]s, namespace: %[2]s}]
`

// A Job is one run of a pipeline's containers.
type Job struct {
	// ExitCode and Log are those of the container that failed, if one did.
	ExitCode int32
	Log      string

	pod *corev1.Pod
}

// Dir returns where the node keeps the pipeline's input, output or metadata directory.
func (j Job) Dir(name string) string {
	return filepath.Join(node.Disk, "kubelet/pods", string(j.pod.UID), "volumes/kubernetes.io~empty-dir", name)
}

// Run runs a pipeline for a request that is in the cluster, until its containers have ended or one fails. It ships nothing.
func (k *Kratix) Run(t *testing.T, promise Promise, pipeline PromisePipeline, request *unstructured.Unstructured) Job {
	t.Helper()
	request, err := k.node.Get(t.Context(), request)
	check(t, err)
	account, api := promise.Name+"-resource-configure-"+pipeline.Name, promise.resource()
	k.node.MustApply(t, cluster.Parse(t, fmt.Appendf(nil, pipelineAccess, account, request.GetNamespace(), api.Group, api.Resource))...)

	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{GenerateName: "kratix-"}, Spec: podSpec(t, promise, pipeline, request)}
	pod.Spec.ServiceAccountName = account
	pods := k.node.Client.CoreV1().Pods(request.GetNamespace())
	pod, err = pods.Create(t.Context(), pod, metav1.CreateOptions{})
	check(t, err)

	job := Job{pod: pod}
	tools.Eventually(t, "the pipeline to end", func(ctx context.Context) (bool, error) {
		live, err := pods.Get(ctx, pod.Name, metav1.GetOptions{})
		if err != nil {
			return false, err
		}
		for _, status := range live.Status.InitContainerStatuses {
			for _, ended := range []*corev1.ContainerStateTerminated{status.LastTerminationState.Terminated, status.State.Terminated} {
				if ended != nil && ended.ExitCode != 0 {
					job.ExitCode, job.Log = ended.ExitCode, ended.Message
					return true, nil
				}
			}
		}
		return live.Status.Phase == corev1.PodRunning, nil
	})
	return job
}

func podSpec(t *testing.T, promise Promise, pipeline PromisePipeline, request *unstructured.Unstructured) corev1.PodSpec {
	object, err := yaml.Marshal(request.Object)
	check(t, err)
	own := func(name, arg string) corev1.Container {
		return corev1.Container{Name: name, Image: node.WorkloadImage, Args: []string{arg}, SecurityContext: &corev1.SecurityContext{RunAsUser: new(int64(kratixUser))}}
	}
	spec := corev1.PodSpec{
		InitContainers: append([]corev1.Container{own("reader", "-write=/kratix/input/object.yaml="+string(object))}, pipeline.Spec.Containers...),
		// The volumes last only as long as the pod runs.
		Containers: []corev1.Container{own("stay", "-stay")},
	}
	for i := range spec.InitContainers {
		c := &spec.InitContainers[i]
		c.Env = slices.Concat(variables(promise, pipeline, request), c.Env)
		c.TerminationMessagePolicy = corev1.TerminationMessageFallbackToLogsOnError
		c.VolumeMounts = []corev1.VolumeMount{
			{Name: "input", MountPath: "/kratix/input", ReadOnly: c.Name != "reader"},
			{Name: "output", MountPath: "/kratix/output"},
			{Name: "metadata", MountPath: "/kratix/metadata"},
		}
	}
	spec.Volumes = []corev1.Volume{{Name: "input"}, {Name: "output"}, {Name: "metadata"}}
	return spec
}

func variables(promise Promise, pipeline PromisePipeline, request *unstructured.Unstructured) []corev1.EnvVar {
	kind := request.GroupVersionKind()
	return []corev1.EnvVar{
		{Name: "KRATIX_WORKFLOW_ACTION", Value: "configure"},
		{Name: "KRATIX_WORKFLOW_TYPE", Value: "resource"},
		{Name: "KRATIX_PROMISE_NAME", Value: promise.Name},
		{Name: "KRATIX_PIPELINE_NAME", Value: pipeline.Name},
		{Name: "KRATIX_OBJECT_KIND", Value: kind.Kind},
		{Name: "KRATIX_OBJECT_GROUP", Value: kind.Group},
		{Name: "KRATIX_OBJECT_VERSION", Value: kind.Version},
		{Name: "KRATIX_OBJECT_NAME", Value: request.GetName()},
		{Name: "KRATIX_OBJECT_NAMESPACE", Value: request.GetNamespace()},
		{Name: "KRATIX_CRD_PLURAL", Value: promise.resource().Resource},
		{Name: "KRATIX_CLUSTER_SCOPED", Value: "false"},
	}
}
