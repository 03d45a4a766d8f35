package record

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Parse reads a stored record. It refuses whatever it doesn't fully
// understand, since a misread record could hide a node that is already gone.
func Parse(text string) (*Record, error) {
	var head struct {
		Version int `json:"version"`
	}
	if err := json.Unmarshal([]byte(text), &head); err != nil {
		return nil, err
	}
	if head.Version < 1 || head.Version > Version {
		return nil, fmt.Errorf("it has version %d, and this release reads versions 1 to %d", head.Version, Version)
	}

	r := &Record{}
	d := json.NewDecoder(strings.NewReader(text))
	d.DisallowUnknownFields()
	if err := d.Decode(r); err != nil {
		return nil, err
	}
	if r.PoolUID == "" {
		return nil, errors.New("it has no poolUID")
	}
	i := slices.IndexFunc(r.Steps, incomplete)
	if i >= 0 {
		return nil, fmt.Errorf("steps[%d] does not say what was deleted and when", i)
	}
	return r, nil
}

// incomplete reports whether a step lacks what is needed to settle its deletions.
func incomplete(s *Step) bool {
	return s == nil || !s.Delete.complete() || (s.Redo != nil && !s.Redo.complete())
}

// complete reports whether a stored intent has every field that is needed to act on it.
func (i *Intent) complete() bool {
	return i.Name != "" && i.UID != "" && i.ResourceVersion != "" && !i.At.IsZero() && !i.Newest.IsZero()
}

// Encode returns the record as it is stored. Equal records give equal text.
func (r *Record) Encode() (string, error) {
	text, err := json.Marshal(r)
	return string(text), err
}
