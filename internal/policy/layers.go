package policy

import (
	"github.com/workspace-defaults/function-workspace-defaults/internal/kinds/pulumi/template"
	"github.com/workspace-defaults/function-workspace-defaults/internal/object"
	"github.com/workspace-defaults/function-workspace-defaults/internal/plan"
	"github.com/workspace-defaults/function-workspace-defaults/internal/policy/v1beta1"
	"github.com/workspace-defaults/function-workspace-defaults/internal/storage"
)

// faulty takes the place of the layer of a size that does not parse. Such a size is not
// compared with the others, as that would only report its fault again.
const faulty plan.Layer = "faulty"

// layer returns base with the settings of defaults, or of one profile, laid over it. raw
// holds the same settings as an untyped tree.
func (l loader) layer(base Settings, spec v1beta1.Settings, raw object.Node, layer plan.Layer, at object.Path) Settings {
	overlay := func(target *storage.Default, text *v1beta1.Size) {
		if text == nil {
			return
		}
		size, problem := storage.ParsePolicySize(object.NewString(string(*text)))
		*target = storage.Default{Size: size, Layer: layer}
		if problem != "" && *text != none {
			target.Layer = faulty
		}
	}
	overlay(&base.Storage.Request, spec.Storage.Request)
	overlay(&base.Storage.Limit, spec.Storage.Limit)
	overlay(&base.Storage.EmptyDirSizeLimit, spec.Storage.EmptyDirSizeLimit)
	overlay(&base.Storage.ProjectsSize, spec.Storage.ProjectsSize)
	base.Storage = withBuiltInCaps(base.Storage)

	const field = "workspaceTemplate"
	base.Template = template.Compile(object.Lookup(raw, field), layer, at.Key(field), l.problems).Over(base.Template)

	l.problems.OneOf(at.Key("workspaceReclaimPolicy"), spec.WorkspaceReclaimPolicy, "Retain", "Delete")
	if spec.WorkspaceReclaimPolicy != "" {
		base.ReclaimPolicy, base.ReclaimLayer = spec.WorkspaceReclaimPolicy, layer
	}
	return base
}

// checkSizes checks that the layered sizes fit under the limit. It reports only
// fields that this layer set, so a fault in defaults isn't repeated for each profile.
func (l loader) checkSizes(d storage.Defaults, layer plan.Layer, at object.Path) {
	if !d.Limit.Set {
		return
	}
	if !d.Request.Set && d.Request.Layer != faulty {
		if d.Request.Layer == layer {
			l.problems.Add(at.Key("request"), "is none, but Kubernetes would take the limit (%s, %s) as the request; set limit to none too",
				d.Limit.Size, d.Limit.Layer)
		} else if d.Limit.Layer == layer {
			l.problems.Add(at.Key("limit"), "needs a request, or Kubernetes would take it as one; set request too")
		}
	}
	for _, size := range []struct {
		field string
		storage.Default
	}{{"request", d.Request}, {"emptyDirSizeLimit", d.EmptyDirSizeLimit}} {
		switch {
		case size.Bytes <= d.Limit.Bytes:
		case size.Layer == layer:
			l.problems.Add(at.Key(size.field), "%s is above the limit (%s, %s); lower it or raise limit", size.Size, d.Limit.Size, d.Limit.Layer)
		case d.Limit.Layer == layer:
			l.problems.Extend(at.Key("limit"), "%s is below %s (%s, %s); raise it or lower %s", d.Limit.Size, size.field, size.Size, size.Layer, size.field)
		}
	}
}

// profiles checks each profile and lays it over defaults. doc is the policy as an untyped tree.
func (l loader) profiles(specs []v1beta1.Profile, doc object.Node, defaults Settings) []profile {
	profiles := make([]profile, 0, len(specs))
	indexOf := map[string]int{}
	for i, spec := range specs {
		at := object.NewPath("profiles").At(i)
		if l.problems.Has(at) {
			continue
		}
		first, taken := indexOf[spec.Name]
		switch {
		case spec.Name == "":
			l.problems.Add(at.Key("name"), "is required")
		case taken:
			l.problems.Add(at.Key("name"), "%q is also the name of profiles[%d]; rename one", spec.Name, first)
		default:
			indexOf[spec.Name] = i
		}
		layer := plan.ProfileLayer(spec.Name)
		p := profile{
			name:     spec.Name,
			skip:     spec.Skip,
			match:    compileMatch(spec.Match, kindNames(), at.Key("match"), l.problems),
			settings: l.layer(defaults, spec.Settings, at.Find(doc), layer, at),
		}
		for _, requirement := range p.match.labels {
			defaults.MatchedLabels[requirement.Key()] = true
		}
		for _, kind := range workspaceKinds {
			if p.match.allows(kind.Name) {
				l.checkSizes(storageFor(kind, p.settings.Storage, &p), layer, at.Key("storage"))
			}
		}
		profiles = append(profiles, p)
	}
	return profiles
}

// kindNames returns the kinds that profiles and releases can match.
func kindNames() []string {
	names := make([]string, len(workspaceKinds))
	for i, kind := range workspaceKinds {
		names[i] = kind.Name
	}
	return names
}
