package audit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/workspace-defaults/function-workspace-defaults/internal/cluster"
	"github.com/workspace-defaults/function-workspace-defaults/internal/report"
)

// lastReadTimeout bounds the lists that end an audit, which also run after an interrupt.
const lastReadTimeout = time.Minute

// Options say what to read.
type Options struct {
	// Namespace is empty for all.
	Namespace string
	// For is how long to keep sampling, and Interval the pause between samples.
	// Without For, there is one sample.
	For, Interval time.Duration
	// NodeTimeout is how long a node has to answer.
	NodeTimeout time.Duration
	// Kubectl is the command, with its flags, that fixes tell people to run.
	Kubectl []string
	// Progress, if set, is told what is being read, by one goroutine at a time.
	Progress func(status string)
	// Summary, if set, fetches a node's /stats/summary in place of the API server's proxy. The
	// node has only its name, addresses and daemon endpoints. It is called for many nodes at once.
	// Nodes are then judged by the kubelet's default thresholds.
	Summary func(ctx context.Context, node *corev1.Node) ([]byte, error)
	// History, if set, gives the peaks and earlier evictions. No node is asked then.
	History *History
}

// reader fills a Fleet.
type reader struct {
	Options
	client *cluster.Client
	fleet  *Fleet
	// mu guards the parts of the fleet that several goroutines write.
	mu sync.Mutex
}

// Read reads a cluster with GET alone. Once it has a first sample, neither a later
// failure nor the end of ctx loses it. It keeps nothing between calls.
func Read(ctx context.Context, client *cluster.Client, o Options) (*Fleet, error) {
	if o.Progress == nil {
		o.Progress = func(string) {}
	}
	r := &reader{Options: o, client: client, fleet: newFleet(o)}
	// The two fill different fields, so the long lists are read while the nodes answer.
	var objects errgroup.Group
	objects.Go(func() error { return r.readObjects(ctx) })
	sampleErr := r.sample(ctx)
	r.Progress("Listing workspaces")
	err := cmp.Or(objects.Wait(), sampleErr)
	transport, unreachable := errors.AsType[*url.Error](err)
	switch {
	case ctx.Err() != nil:
		return nil, errors.New("interrupted before the first sample was whole")
	case unreachable:
		return nil, fmt.Errorf("cannot reach the cluster; check --kubeconfig and --context: %w", transport)
	case apierrors.IsForbidden(err) && o.Namespace == "":
		return nil, fmt.Errorf("%w, or read one namespace with -n", err)
	case err != nil:
		return nil, err
	}
	if o.History != nil {
		r.fleet.noteHistory(o.History)
	}
	if o.For > 0 {
		r.keepSampling(ctx)
	}
	r.readAdmission(ctx)
	r.checkNamespace(ctx)
	r.fleet.allowForLateFigures()
	return r.fleet, nil
}

// checkNamespace keeps a misspelled namespace from passing for an empty one, as both list nothing.
func (r *reader) checkNamespace(ctx context.Context) {
	if r.Namespace == "" || len(r.fleet.workspaces) > 0 {
		return
	}
	if _, err := r.client.GetRaw(ctx, "/api/v1/namespaces/"+r.Namespace); apierrors.IsNotFound(err) {
		r.noteUnread("the workspaces", fmt.Errorf("there is no namespace %s; check the spelling of --namespace", r.Namespace))
	}
}

// keepSampling reads the workspaces again only when a new one shows, and at the end,
// as those lists are the costly ones.
func (r *reader) keepSampling(ctx context.Context) {
	note := func(ctx context.Context, err error) {
		if err != nil && !errors.Is(ctx.Err(), context.Canceled) {
			r.fleet.missed = append(r.fleet.missed, err.Error())
		}
	}
	orphans := r.fleet.orphans()
	orphansAtFirst := maps.Clone(orphans)
	end := time.Now().Add(r.For)
	for left := r.For; left > 0 && ctx.Err() == nil; left = time.Until(end) {
		r.Progress(fmt.Sprintf("%s taken, %s to go; Ctrl-C reports now", report.Plural(r.fleet.samples, "sample"), left.Round(time.Second)))
		select {
		case <-ctx.Done():
			continue
		case <-time.After(min(r.Interval, left)):
		}
		note(ctx, r.sample(ctx))
		if !maps.Equal(orphans, r.fleet.orphans()) {
			note(ctx, r.readObjects(ctx))
			orphans = r.fleet.orphans()
		}
	}

	r.Progress("Listing workspaces")
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), lastReadTimeout)
	defer cancel()
	note(ctx, r.readObjects(ctx))
	for owner := range r.fleet.orphans() {
		if !orphansAtFirst[owner] {
			r.fleet.unseen = append(r.fleet.unseen, owner.String())
		}
	}
	slices.Sort(r.fleet.unseen)
}

// orphans returns the owners of the pods that run or were measured, but whose workspaces were never read.
func (f *Fleet) orphans() map[Ref]bool {
	owners := map[Ref]bool{}
	for owner := range f.pods {
		owners[owner] = true
	}
	for owner := range f.peaks {
		owners[owner] = true
	}
	for _, w := range f.workspaces {
		delete(owners, w.podOwner())
	}
	return owners
}

// query selects a core resource in the namespace being read.
func (r *reader) query(resource string) cluster.Query {
	return cluster.Query{Resource: corev1.SchemeGroupVersion.WithResource(resource), Namespace: r.Namespace, Retry: true}
}

// eachIfAllowed is cluster.Each for a list that a tenant may have no right to. In
// one namespace, a refusal leaves a part unknown and the audit goes on.
func eachIfAllowed[T any](ctx context.Context, r *reader, q cluster.Query, part string, visit func(*T)) error {
	err := cluster.Each(ctx, r.client, q, visit)
	if r.Namespace != "" && apierrors.IsForbidden(err) {
		r.noteUnread(part, err)
		return nil
	}
	return err
}

// noteUnread says why a part of the cluster is unknown. part is a plural, such as "the nodes".
func (r *reader) noteUnread(part string, err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.fleet.unread[part] = err.Error()
}
