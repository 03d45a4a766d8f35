package collect

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"

	"github.com/workspace-defaults/function-workspace-defaults/internal/audit/model"
	"github.com/workspace-defaults/function-workspace-defaults/internal/cluster"
)

// maxInFlight bounds the requests that are open at once.
const maxInFlight = 32

// measure asks each node that runs one of the pods for its statistics.
func (c *collector) measure(ctx context.Context, pods map[model.Ref]*pod) {
	byNode := map[string]map[model.Ref]*pod{}
	for owner, p := range pods {
		if byNode[p.Node] == nil {
			byNode[p.Node] = map[model.Ref]*pod{}
		}
		byNode[p.Node][owner] = p
	}
	delete(byNode, "")

	var group errgroup.Group
	group.SetLimit(maxInFlight)
	done := 0
	for name, podsThere := range byNode {
		n := c.node(name)
		group.Go(func() error {
			stats, err := c.readSummary(ctx, name, n)
			if err == nil && n.thresholds == nil {
				n.thresholds = c.readThresholds(ctx, name, n)
			}
			c.mu.Lock()
			defer c.mu.Unlock()
			done++
			c.Progress(fmt.Sprintf("Measuring nodes: %d of %d", done, len(byNode)))
			if err == nil {
				c.noteSummary(n, stats, podsThere)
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
func (c *collector) readSummary(ctx context.Context, name string, n *node) (*summary, error) {
	body, err := c.askKubelet(ctx, name, n, "/stats/summary")
	if err != nil {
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

// readThresholds guesses if the node's own cannot be read.
func (c *collector) readThresholds(ctx context.Context, name string, n *node) *thresholds {
	body, err := c.askKubelet(ctx, name, n, "/configz")
	var config struct{ KubeletConfig thresholds }
	if err != nil || json.Unmarshal(body, &config) != nil || config.KubeletConfig.EvictionHard == nil {
		return guessThresholds(cmp.Or(n.listed, &corev1.Node{}))
	}
	return &config.KubeletConfig
}

// askKubelet asks it directly if the options say how, and otherwise through the API server.
func (c *collector) askKubelet(ctx context.Context, name string, n *node, path string) (body []byte, err error) {
	ctx, cancel := context.WithTimeout(ctx, c.NodeTimeout)
	defer cancel()
	switch {
	case c.Kubelet == nil:
		if body, err = c.client.GetRaw(ctx, "/api/v1/nodes/"+name+"/proxy"+path); err != nil {
			err = fmt.Errorf("cannot read the node's statistics: %w", cluster.NameRight(err, "get", "nodes/proxy"))
		}
	case n.listed == nil:
		err = errors.New("the node was not listed, so its kubelet has no known address")
	default:
		body, err = c.Kubelet(ctx, n.listed, path)
	}
	if err != nil && ctx.Err() != nil {
		err = fmt.Errorf("the node did not answer within %s", c.NodeTimeout)
	}
	return body, err
}
