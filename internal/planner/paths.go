package planner

import (
	"encoding/json"
	"errors"
	"maps"
	"slices"

	"github.com/workspace-defaults/function-workspace-defaults/internal/object"
	"github.com/workspace-defaults/function-workspace-defaults/internal/plan"
)

// encodePaths spells the paths of some additions as a JSON list, or returns nil if there
// are none. A key is a string, and a list entry is an object of the fields that identify it.
func encodePaths(additions []plan.Decision) json.RawMessage {
	if len(additions) == 0 {
		return nil
	}
	paths := make([][]any, len(additions))
	for i, d := range additions {
		paths[i] = make([]any, len(d.Path))
		for j, step := range d.Path {
			if step.InList {
				paths[i][j] = step.Fields()
			} else {
				paths[i][j] = &d.Path[j].Key // A copy would be allocated, for every key of every Stack.
			}
		}
	}
	encoded, _ := json.Marshal(paths) // Strings always marshal.
	return encoded
}

// joinPaths joins two encoded lists of paths, of which the first may be unlisted.
func joinPaths(first, second json.RawMessage) json.RawMessage {
	var a, b []json.RawMessage
	if json.Unmarshal(first, &a) != nil || json.Unmarshal(second, &b) != nil {
		return first
	}
	joined, _ := json.Marshal(append(a, b...)) // They were JSON a moment ago.
	return joined
}

var errBadPath = errors.New("not a path")

// decodePath reads one of the paths that encodePaths spells.
func decodePath(steps []any) (object.Path, error) {
	if len(steps) == 0 {
		return nil, errBadPath
	}
	path := make(object.Path, len(steps))
	for i, step := range steps {
		key, isKey := step.(string)
		match, _ := step.(map[string]any)
		if !isKey && len(match) == 0 {
			return nil, errBadPath
		}
		path[i] = object.Step{Key: key, InList: !isKey}
		for _, field := range slices.Sorted(maps.Keys(match)) {
			value, ok := match[field].(string)
			if !ok {
				return nil, errBadPath
			}
			path[i].Match = append(path[i].Match, object.Pair{Key: field, Value: value})
		}
	}
	return path, nil
}
