package fn

import (
	"sync"

	"github.com/crossplane/function-sdk-go/errors"
	"github.com/hashicorp/golang-lru/v2/simplelru"
	"google.golang.org/protobuf/proto"

	"github.com/workspace-defaults/function-workspace-defaults/internal/object"
	"github.com/workspace-defaults/function-workspace-defaults/internal/policy"
)

// The cache holds this many policies, whose documents total this many bytes.
const (
	maxCachedPolicies = 512
	maxCachedBytes    = 2 << 20
)

// cacheKey is a policy's source and its encoded document.
type cacheKey struct{ name, doc string }

// cacheEntry loads a policy when it is first called, and then remembers the result.
type cacheEntry func() (*policy.Policy, error)

// policyCache keeps the policies that were used last. Crossplane sends the same
// document with every reconcile of every composite, and checking one is slow.
type policyCache struct {
	mu      sync.Mutex
	entries *simplelru.LRU[cacheKey, cacheEntry]
	bytes   int
}

func newPolicyCache() *policyCache {
	c := &policyCache{}
	evicted := func(key cacheKey, _ cacheEntry) { c.bytes -= len(key.doc) }
	c.entries, _ = simplelru.NewLRU(maxCachedPolicies, evicted) // It fails only for a size below one.
	return c
}

// get returns what load makes of a document, be that a policy or an error. doc must come from view.
func (c *policyCache) get(name string, doc object.Node, load func(object.Node) (*policy.Policy, error)) (source, error) {
	encoded, err := proto.MarshalOptions{Deterministic: true}.Marshal(doc.(pbNode).value)
	if err != nil {
		return source{}, errors.Wrap(err, name)
	}
	key := cacheKey{name, string(encoded)}
	// The policy loads outside the lock, so that a slow one delays only its own callers.
	entry := c.getOrAdd(key, func() (*policy.Policy, error) { return load(doc) })
	p, err := entry()
	return source{p, name}, errors.Wrap(err, name)
}

// getOrAdd returns the entry for key. If there is none, it makes one from load.
func (c *policyCache) getOrAdd(key cacheKey, load cacheEntry) cacheEntry {
	if len(key.doc) > maxCachedBytes {
		return load
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	entry, found := c.entries.Get(key)
	if found {
		return entry
	}
	entry = sync.OnceValues(load)
	c.entries.Add(key, entry)
	c.bytes += len(key.doc)
	for c.bytes > maxCachedBytes {
		c.entries.RemoveOldest()
	}
	return entry
}
