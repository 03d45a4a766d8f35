package hosts

import (
	"encoding/json"
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/api/resource"
)

// devStorage is a stand-in for the DevWorkspace Operator's provisioning.
type devStorage struct {
	storageType string
	// ephemeral holds every volume, and whether it is marked so.
	ephemeral map[string]bool
	// claim is what per-workspace storage would ask for.
	claim int64
}

func provision(obj map[string]any) devStorage {
	var workspace struct {
		Spec struct {
			Template struct {
				Attributes map[string]string
				Components []struct {
					Name      string
					Container *struct{ MountSources *bool }
					Volume    *struct {
						Size      *resource.Quantity
						Ephemeral bool
					}
				}
			}
		}
	}
	must(0, json.Unmarshal(must(json.Marshal(obj)), &workspace))
	template := workspace.Spec.Template
	s := devStorage{storageType: template.Attributes["controller.devfile.io/storage-type"], ephemeral: map[string]bool{}}
	var floor int64
	for _, c := range template.Components {
		if c.Volume == nil {
			if _, declared := s.ephemeral["projects"]; !declared && (c.Container.MountSources == nil || *c.Container.MountSources) {
				s.ephemeral["projects"] = false
			}
			continue
		}
		switch s.ephemeral[c.Name] = c.Volume.Ephemeral; {
		case c.Volume.Ephemeral:
		case c.Volume.Size == nil:
			floor = 10 << 30
		default:
			s.claim += c.Volume.Size.Value()
		}
	}
	s.claim = max(s.claim, floor)
	return s
}

func TestNoVolumeMovesAndNoClaimShrinks(t *testing.T) {
	policies := rounds(200)
	var grown uint64
	forSamples(t, policies, generator.devWorkspace, func(s sample) error {
		before, after := provision(s.before), provision(s.after)
		if diff := cmp.Diff(before.ephemeral, after.ephemeral); diff != "" || before.storageType != after.storageType {
			return fmt.Errorf("a volume moved, came or went:\n%s", diff)
		}
		if before.storageType == "per-workspace" && after.claim < before.claim {
			return fmt.Errorf("the claim shrank from %d to %d bytes", before.claim, after.claim)
		}
		if before.storageType == "per-workspace" && after.claim > before.claim {
			grown++
		}
		return nil
	})
	if grown < policies/10 {
		t.Errorf("only %d claims were sized, too few to show much", grown)
	}
}
