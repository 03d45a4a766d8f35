// Package collect reads a cluster into a snapshot, with GET alone.
package collect

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/workspace-defaults/function-workspace-defaults/internal/audit/model"
	"github.com/workspace-defaults/function-workspace-defaults/internal/cluster"
	"github.com/workspace-defaults/function-workspace-defaults/internal/report"
)

// Options say what to read.
type Options struct {
	// Namespace is empty for all.
	Namespace string
	// For is how long to keep sampling, and Interval the pause between samples. Without For, there is one sample.
	For, Interval time.Duration
	// NodeTimeout is how long a node has to answer.
	NodeTimeout time.Duration
	// Progress, if set, is told what is being read, by one goroutine at a time.
	Progress func(status string)
	// Kubelet, if set, gets a path from a node's kubelet in place of the API server's proxy. It is called for many nodes at once.
	Kubelet func(ctx context.Context, node *corev1.Node, path string) ([]byte, error)
	// SkipUse says to ask no node, as the figures will come from elsewhere.
	SkipUse bool
}

// collector holds what has been read so far. A pod names only its Workspace, so most of its maps are keyed by podOwner.
type collector struct {
	Options
	client *cluster.Client
	// mu guards what several goroutines write.
	mu       sync.Mutex
	snapshot model.Snapshot

	workspaces map[model.Ref]*workspace
	pods       map[model.Ref]*pod
	nodes      map[string]*node
	// peaks, gaps and traces outlive their pods.
	peaks  map[model.Ref]*peak
	gaps   map[model.Ref]gap
	traces map[model.Ref]*traces
	// imagesInUse is nil until it has been read.
	imagesInUse map[nodeImage]bool

	// missed has the reason for each sample that failed, and unread for each list that we had to do without.
	missed []string
	unread map[string]string
}

// Read reads a cluster. Once it has a first sample, neither a later failure nor the end of ctx loses it.
func Read(ctx context.Context, client *cluster.Client, o Options) (*model.Snapshot, error) {
	if o.Progress == nil {
		o.Progress = func(string) {}
	}
	c := &collector{
		Options: o, client: client, snapshot: model.Snapshot{Namespace: o.Namespace},
		nodes: map[string]*node{}, peaks: map[model.Ref]*peak{}, gaps: map[model.Ref]gap{}, traces: map[model.Ref]*traces{}, unread: map[string]string{},
	}
	// The two fill different fields, so the long lists are read while the nodes answer.
	var objects errgroup.Group
	objects.Go(func() error { return c.readObjects(ctx) })
	sampleErr := c.sample(ctx)
	c.Progress("Listing workspaces")
	err := cmp.Or(objects.Wait(), sampleErr)
	failure, unreachable := errors.AsType[*url.Error](err)
	switch {
	case ctx.Err() != nil:
		return nil, errors.New("interrupted before the first sample was whole")
	case unreachable:
		return nil, fmt.Errorf("cannot reach the cluster; check --kubeconfig and --context: %w", failure)
	case apierrors.IsForbidden(err) && o.Namespace == "":
		return nil, fmt.Errorf("%w, or read one namespace with -n", err)
	case err != nil:
		return nil, err
	}
	c.readAdmission(ctx)
	c.checkNamespace(ctx)
	c.keepSampling(ctx)
	return c.finish(), nil
}

// checkNamespace keeps a misspelled namespace from passing for an empty one, as both list nothing. A tenant may not look.
func (c *collector) checkNamespace(ctx context.Context) {
	if c.Namespace == "" || len(c.workspaces) > 0 {
		return
	}
	_, err := c.client.GetRaw(ctx, "/api/v1/namespaces/"+c.Namespace)
	switch {
	case apierrors.IsNotFound(err):
		c.noteUnread("the workspaces", fmt.Errorf("there is no namespace %s; check the spelling of --namespace", c.Namespace))
	case err != nil && !apierrors.IsForbidden(err):
		c.noteUnread("the workspaces", fmt.Errorf("cannot tell whether there is a namespace %s: %w", c.Namespace, err))
	}
}

// keepSampling reads the workspaces after their pods, so that a new pod's is there.
func (c *collector) keepSampling(ctx context.Context) {
	end := time.Now().Add(c.For)
	for left := c.For; left > 0; left = time.Until(end) {
		c.Progress(fmt.Sprintf("%s taken, %s to go; Ctrl-C reports now", report.Plural(c.snapshot.Samples, "sample"), left.Round(time.Second)))
		select {
		case <-ctx.Done():
			return
		case <-time.After(min(c.Interval, left)):
		}
		if err := cmp.Or(c.sample(ctx), c.readObjects(ctx)); err != nil && ctx.Err() == nil {
			c.missed = append(c.missed, err.Error())
		}
	}
}

// query selects a core resource in the namespace being read.
func (c *collector) query(resource string) cluster.Query {
	return cluster.Query{Resource: corev1.SchemeGroupVersion.WithResource(resource), Namespace: c.Namespace, Retry: true}
}

// eachIfAllowed is cluster.Each for a list that a tenant may have no right to. In
// one namespace, a refusal leaves a part unknown and the audit goes on.
func eachIfAllowed[T any](ctx context.Context, c *collector, q cluster.Query, part string, visit func(*T)) error {
	err := cluster.Each(ctx, c.client, q, visit)
	if c.Namespace != "" && apierrors.IsForbidden(err) {
		c.noteUnread(part, err)
		return nil
	}
	return err
}

// noteUnread says why a part of the cluster is unknown. part is a plural, such as "the nodes".
func (c *collector) noteUnread(part string, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.unread[part] = err.Error()
}
