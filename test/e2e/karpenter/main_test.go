//go:build e2e

// Package karpenter tests roll-nodes against real Karpenter (its kwok provider),
// a real scheduler and a real controller manager. Only the kubelets are stand-ins.
package karpenter

import (
	"os"
	"os/exec"
	"sync"
	"testing"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/workspace-defaults/function-workspace-defaults/test/cluster"
	"github.com/workspace-defaults/function-workspace-defaults/test/tools"
)

// Karpenter's metrics and health ports can't be turned off or kept to loopback.
func TestMain(m *testing.M) { os.Exit(tools.RunIsolated(m, "etcd", "kubectl", "karpenter")) }

func TestRollNodes(t *testing.T) {
	e := start(t)
	scenarios := map[string]func(*testing.T, *env){
		"KarpenterAlone":    karpenterAlone,
		"FullPool":          fullPool,
		"PDBSetsThePace":    pdbSetsThePace,
		"DynamicPool":       dynamicPool,
		"Blockers":          blockers,
		"NeverReady":        badImage(neverReady, "is not Ready"),
		"NoGPUs":            badImage(noGPUs, "has 0 of the old node's 1 nvidia.com/gpu"),
		"BreaksPods":        badImage(breaksPods, "has 3 of 4 pods Ready"),
		"Reservation":       reservation,
		"NewRequirement":    newRequirement,
		"FailingLaunches":   failingLaunches,
		"StartOver":         startOver,
		"KilledPass":        killedPass,
		"ConcurrentPasses":  concurrentPasses,
		"CronJobStaysClear": cronJobStaysClear,
	}
	// Each has its own pool and mostly waits, so t.Parallel's limit would only slow them.
	var running sync.WaitGroup
	for name, scenario := range scenarios {
		running.Go(func() { t.Run(name, func(t *testing.T) { scenario(t, e) }) })
	}
	running.Wait()
}

// An env is a cluster with Karpenter and the example installed.
type env struct {
	*cluster.Cluster
	product string
	cronJob batchv1.CronJob
	// serviceAccount is a kubeconfig with the CronJob's rights and no others.
	serviceAccount string
}

func start(t *testing.T) *env {
	e := &env{product: tools.Product(t), Cluster: cluster.Start(t, cluster.Options{
		CRDs: []string{"karpenter.*"},
		ControllerManagerFlags: []string{
			// The stand-in kubelets send no heartbeats.
			"--node-monitor-grace-period=1h", "--node-startup-grace-period=1h",
			// A new node keeps its not-ready taint until this controller next looks.
			"--node-monitor-period=1s",
		},
	})}
	e.MustApply(t, example(t, "access.yaml")...)
	cronJob := example(t, "cronjob.yaml")[0]
	e.MustApply(t, cronJob)
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(cronJob.Object, &e.cronJob); err != nil {
		t.Fatal(err)
	}
	e.serviceAccount = e.KubeconfigFor(t, e.cronJob.Namespace, e.cronJob.Spec.JobTemplate.Spec.Template.Spec.ServiceAccountName)

	e.MustApply(t, cluster.Parse(t, []byte("{apiVersion: karpenter.kwok.sh/v1alpha1, kind: KWOKNodeClass, metadata: {name: default}}"))...)
	// The kwok provider has no reservation IDs, which Karpenter's count of reserved slots needs.
	karpenter := exec.Command(tools.Path(t, "karpenter"), "--disable-leader-election", "--feature-gates=StaticCapacity=true,ReservedCapacity=false",
		// The other pools' pending pods would keep each batch open for ten seconds.
		"--batch-max-duration=2s",
		"--instance-types-file-path="+tools.InCheckout(t, "test", "e2e", "karpenter", "testdata", "instance-types.json"),
		"--metrics-port="+tools.FreePort(t), "--health-probe-port="+tools.FreePort(t))
	karpenter.Env = []string{"KUBECONFIG=" + e.Kubeconfig, "GOGC=400"}
	tools.Start(t, karpenter)
	go runKubelets(t.Context(), e.Client)
	return e
}

func example(t *testing.T, file string) []*unstructured.Unstructured {
	return cluster.ReadFile(t, tools.InCheckout(t, "example", "karpenter", file))
}

// await calls check until it returns nil. The limit is for a broken product, not
// for a slow machine. A pass reads the whole cluster, so the pauses soon grow.
func await(t *testing.T, check func() error) {
	t.Helper()
	deadline := time.Now().Add(12 * time.Minute)
	for pause := 500 * time.Millisecond; ; pause = min(2*pause, 3*time.Second) {
		err := check()
		if err == nil {
			return
		}
		if t.Failed() || time.Now().After(deadline) {
			t.Fatalf("gave up waiting: %v", err)
		}
		time.Sleep(pause)
	}
}

// must is for calls that have no reason to fail.
func must[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}
