package record

import (
	"encoding/json"
	"errors"
	"maps"
	"slices"

	"github.com/workspace-defaults/function-workspace-defaults/internal/object"
)

// encodePaths spells paths as a JSON list, or returns nil if there are none. A key is a
// string, and a list entry is an object of the fields that identify it.
func encodePaths(paths []object.Path) json.RawMessage {
	if len(paths) == 0 {
		return nil
	}
	stored := make([][]any, len(paths))
	for i, path := range paths {
		stored[i] = make([]any, len(path))
		for j, step := range path {
			if step.InList {
				stored[i][j] = step.Fields()
			} else {
				stored[i][j] = &path[j].Key // A copy would be allocated, for every key of every Stack.
			}
		}
	}
	encoded, _ := json.Marshal(stored) // Strings always marshal.
	return encoded
}

// decodePaths reads what encodePaths spells. It leaves out the paths at which we never
// add, as a forged record must not make us apply a live object's status, UID or owners.
func decodePaths(encoded json.RawMessage) ([]object.Path, error) {
	var stored [][]any
	if err := json.Unmarshal(encoded, &stored); err != nil {
		return nil, err
	}
	var paths []object.Path
	for _, steps := range stored {
		path, err := decodePath(steps)
		if err != nil {
			return nil, err
		}
		inSpec := len(path) > 1 && path[0].Key == "spec"
		if inSpec || len(path) == 3 && path[0].Key == "metadata" && (path[1].Key == "labels" || path[1].Key == "annotations") {
			paths = append(paths, path)
		}
	}
	return paths, nil
}

var errBadPath = errors.New("not a path")

// decodePath reads one stored path.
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
