package audit

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/workspace-defaults/function-workspace-defaults/internal/cluster"
)

// maxInFlight bounds the requests that are open at once.
const maxInFlight = 32

// measure asks each node that runs one of the pods for its statistics.
func (r *reader) measure(ctx context.Context, pods map[Ref]*pod) {
	byNode := map[string]map[Ref]*pod{}
	for owner, p := range pods {
		if p.node == "" {
			continue
		}
		if byNode[p.node] == nil {
			byNode[p.node] = map[Ref]*pod{}
		}
		byNode[p.node][owner] = p
	}

	var group errgroup.Group
	group.SetLimit(maxInFlight)
	done := 0
	for name, podsThere := range byNode {
		n := r.fleet.node(name)
		group.Go(func() error {
			stats, err := r.readSummary(ctx, name, n)
			if err == nil && n.thresholds == nil {
				n.thresholds = r.readThresholds(ctx, name)
			}
			r.mu.Lock()
			defer r.mu.Unlock()
			done++
			r.Progress(fmt.Sprintf("Measuring nodes: %d of %d", done, len(byNode)))
			if err == nil {
				r.fleet.noteSummary(n, stats, podsThere)
				return nil
			}
			for _, p := range podsThere {
				// Without the node's name, the report can group the nodes that fail alike.
				p.unknown = strings.ReplaceAll(err.Error(), " "+strconv.Quote(name), "")
			}
			return nil
		})
	}
	_ = group.Wait() // A node's failure is noted on its pods.
}

// readSummary returns statistics that have at least the node's free disk.
func (r *reader) readSummary(ctx context.Context, name string, n *node) (*summary, error) {
	ctx, cancel := context.WithTimeout(ctx, r.NodeTimeout)
	defer cancel()
	body, err := r.fetchSummary(ctx, name, n)
	switch {
	case err != nil && ctx.Err() != nil:
		return nil, fmt.Errorf("the node did not answer within %s", r.NodeTimeout)
	case err != nil:
		return nil, err
	}
	var stats summary
	if err := json.Unmarshal(body, &stats); err != nil {
		return nil, fmt.Errorf("cannot decode the node's statistics: %w", err)
	}
	if !stats.Node.Fs.AvailableBytes.Set {
		return nil, errors.New("the node's statistics have no disk figures")
	}
	return &stats, nil
}

// fetchSummary asks the kubelet itself if the options say how, and otherwise the API server.
func (r *reader) fetchSummary(ctx context.Context, name string, n *node) ([]byte, error) {
	switch {
	case r.Summary != nil && n.address == nil:
		return nil, errors.New("the node was not listed, so its kubelet has no known address")
	case r.Summary != nil:
		return r.Summary(ctx, n.address)
	}
	body, err := r.client.GetRaw(ctx, "/api/v1/nodes/"+name+"/proxy/stats/summary")
	if err != nil {
		return nil, fmt.Errorf("cannot read the node's statistics: %w", cluster.NameRight(err, "get", "nodes/proxy"))
	}
	return body, nil
}

// readThresholds returns the kubelet's defaults if the node's own cannot be read.
func (r *reader) readThresholds(ctx context.Context, name string) *thresholds {
	if r.Summary != nil {
		return defaultThresholds
	}
	ctx, cancel := context.WithTimeout(ctx, r.NodeTimeout)
	defer cancel()
	body, err := r.client.GetRaw(ctx, "/api/v1/nodes/"+name+"/proxy/configz")
	var config struct{ KubeletConfig thresholds }
	if err != nil || json.Unmarshal(body, &config) != nil || config.KubeletConfig.EvictionHard == nil {
		return defaultThresholds
	}
	return &config.KubeletConfig
}
