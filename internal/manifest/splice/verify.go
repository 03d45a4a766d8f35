package splice

import (
	"encoding/json"
	"errors"
	"reflect"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/workspace-defaults/function-workspace-defaults/internal/manifest/syntax"
	"github.com/workspace-defaults/function-workspace-defaults/internal/object"
)

// verify parses the edited text and compares it with the plan.
func verify(before *syntax.Tree, splices []Splice, changes *change) error {
	for i := 1; i < len(splices); i++ {
		if splices[i].Start < splices[i-1].End {
			return ErrMisread
		}
	}
	text := Apply(before.Source, splices)
	after, err := syntax.Parse(text)
	if syntax.IsLimit(err) {
		return errors.New("with the additions, " + err.Error()) // Its offset is not the file's.
	}
	if err != nil || after.Duplicate != nil || after.JSON != before.JSON || len(after.Source) != len(text) {
		return ErrMisread
	}
	if !object.Equal(changes.over(before.Root), after.Root) {
		return ErrMisread
	}
	if before.Exotic && !kubernetesAgrees(before.Source, text, changes) {
		return ErrMisread
	}
	return nil
}

// kubernetesAgrees repeats the check with Kubernetes' own, much slower, parser.
// It has no objection where that parser can't read the original either.
func kubernetesAgrees(before, after string, changes *change) bool {
	old, ok := AsKubernetes(before)
	if !ok {
		return true
	}
	got, ok := AsKubernetes(after)
	if !ok {
		return len(after) > maxSecondOpinion
	}
	// By way of JSON, the plan's big integers are rounded as that parser's are.
	data, err := json.Marshal(object.ToGo(changes.over(old)))
	var want any
	return err == nil && json.Unmarshal(data, &want) == nil && reflect.DeepEqual(object.ToGo(object.FromGo(want)), object.ToGo(got))
}

// maxSecondOpinion is the largest document that AsKubernetes takes, which needs
// about a hundred times its size in memory.
const maxSecondOpinion = 512 << 10

// AsKubernetes reads a YAML document as kubectl does, if it can.
func AsKubernetes(text string) (object.Node, bool) {
	if len(text) > maxSecondOpinion {
		return nil, false
	}
	if !strings.HasSuffix(text, "\n") {
		text += "\n"
	}
	var value any
	if yaml.Unmarshal([]byte(text), &value) != nil {
		return nil, false
	}
	return object.FromGo(value), true
}
