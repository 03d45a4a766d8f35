package manifesttest

import (
	"bytes"

	"github.com/workspace-defaults/function-workspace-defaults/internal/manifest"
)

// Rewrite returns data with the planner's additions. If there are none, it
// returns data itself.
func Rewrite(name string, data []byte, p manifest.Planner) ([]byte, error) {
	f, err := manifest.Decorate(name, string(data), p)
	if err != nil {
		return nil, err
	}
	if !f.Changed() {
		return data, nil
	}
	var out bytes.Buffer
	err = f.Write(&out)
	return out.Bytes(), err
}
