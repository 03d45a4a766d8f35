package template

import (
	"reflect"

	corev1 "k8s.io/api/core/v1"

	"github.com/workspace-defaults/function-workspace-defaults/internal/object"
	"github.com/workspace-defaults/function-workspace-defaults/internal/plan"
	"github.com/workspace-defaults/function-workspace-defaults/internal/policy/schema"
)

// splitter walks a checked template beside its Go type.
type splitter struct {
	units    Template
	problems *schema.Problems
	rivals   rivals
	// lists holds the list that each container is in.
	lists map[string]string
}

var (
	shapeType     = reflect.TypeFor[shape]()
	specType      = reflect.TypeFor[workspaceSpec]()
	podType       = reflect.TypeFor[corev1.PodSpec]()
	containerType = reflect.TypeFor[corev1.Container]()
	resourcesType = reflect.TypeFor[corev1.ResourceRequirements]()
	probeType     = reflect.TypeFor[corev1.Probe]()
	lifecycleType = reflect.TypeFor[corev1.Lifecycle]()

	securityType    = reflect.TypeFor[corev1.SecurityContext]()
	podSecurityType = reflect.TypeFor[corev1.PodSecurityContext]()
)

// containerRoles are the roles of a container's fields. A workspace's spec has
// some of the same fields, which end up in the pulumi container.
var containerRoles = map[string]Role{
	"env": Env, "envFrom": EnvFrom, "image": Image, "imagePullPolicy": PullPolicy,
	"command": Command, "args": Command, "restartPolicy": Command,
	"ports": Port, "volumeMounts": Mount, "volumeDevices": Mount, "resources": Plain,
}

// Handlers are the fields of a probe of which it has exactly one.
var Handlers = []string{"exec", "httpGet", "tcpSocket", "grpc"}

// split returns the units of a checked template, which is at the given place in the policy.
func split(template object.Node, layer plan.Layer, at object.Path, problems *schema.Problems) Template {
	s := splitter{problems: problems, rivals: rivals{}, lists: map[string]string{}}
	s.split(template, schema.Field{Type: shapeType}, Unit{Layer: layer}, at)
	return s.units
}

// split adds the units of n. unit says where n goes, and at is its place in the policy.
func (s *splitter) split(n object.Node, f schema.Field, unit Unit, at object.Path) {
	switch {
	case isWhole(f, unit) || n.Kind() != object.Map && n.Kind() != object.List:
		s.add(n, f.Type, unit, at)
	case n.Kind() == object.List:
		s.splitList(n, f, unit, at)
	case f.Type.Kind() == reflect.Map:
		s.splitMap(n, f, unit, at)
	default:
		s.splitStruct(n, f, unit, at)
	}
}

// isWhole reports whether the fields of a value only make sense together.
func isWhole(f schema.Field, unit Unit) bool {
	return unit.Role == Handler ||
		f.Type == reflect.TypeFor[corev1.SeccompProfile]() || f.Type == reflect.TypeFor[corev1.AppArmorProfile]()
}

// add makes n, whose type is t, one unit.
func (s *splitter) add(n object.Node, t reflect.Type, unit Unit, at object.Path) {
	unit.Value = n
	unit.Invalid = whyInvalid(unit, t)
	validateUnit(unit, t, at, s.problems)
	// The operator would merge the two, which can give a variable two values.
	rival := s.rivals.of(unit)
	if rival != nil && (rival.List == "") != (unit.List == "") {
		s.problems.Add(at, "repeats or contradicts the template's %s; keep one", rival.Path)
	}
	s.rivals.add(unit)
	s.units = append(s.units, unit)
}

// splitStruct splits each field that has a value.
func (s *splitter) splitStruct(n object.Node, parent schema.Field, unit Unit, at object.Path) {
	validateStruct(n, parent.Type, at, s.problems)
	for _, f := range schema.Fields(parent.Type) {
		value := n.Get(f.Name)
		// A container's name is part of its path, and not a unit.
		if value != nil && (parent.Type != containerType || f.Name != "name") {
			child := classify(unit, parent, f)
			child.Path = unit.Path.Key(f.Name)
			s.split(value, f, child, at.Key(f.Name))
		}
	}
}

// classify says what a unit in a struct's field is about.
func classify(unit Unit, parent, f schema.Field) Unit {
	if parent.Type == specType || parent.Type == podType || parent.Type == containerType {
		unit.Field = f.Name
	}
	switch parent.Type {
	case specType, podType:
		role, isContainers := containerRoles[f.Name]
		switch {
		case f.Name == "serviceAccountName" || f.Name == "serviceAccount":
			unit.Role = ServiceAccount
		case f.Name == "volumes":
			unit.Role = Volume
		case isContainers && parent.Type == specType:
			unit.Role, unit.Container = role, PulumiContainer
		}
	case containerType:
		unit.Role = containerRoles[f.Name]
	case resourcesType:
		unit.Role = map[string]Role{"requests": Request, "limits": Limit}[f.Name]
	case probeType:
		unit.Role, unit.Name = Timing, parent.Name
		if f.Type.Kind() == reflect.Struct {
			unit.Role = Handler
		}
	case lifecycleType:
		unit.Role, unit.Name = Handler, f.Name
	case securityType, podSecurityType:
		unit.Role, unit.Name = Security, f.Name
	}
	return unit
}

// splitMap makes a unit of each key, so that an object's own keys leave room for the others.
func (s *splitter) splitMap(n object.Node, f schema.Field, unit Unit, at object.Path) {
	for _, key := range n.Keys() {
		child := unit
		child.Path, child.Name = unit.Path.Key(key), key
		validateMapEntry(f.Name, key, n.Get(key), at.Key(key), s.problems)
		s.add(n.Get(key), f.Type.Elem(), child, at.Key(key))
	}
}

// splitList makes a unit of each entry if Kubernetes merges the list, and else of the whole list.
func (s *splitter) splitList(n object.Node, f schema.Field, unit Unit, at object.Path) {
	keys := []string{f.MergeKey}
	if f.Name == "tolerations" {
		keys = []string{"key", "effect"}
	} else if f.MergeKey == "" {
		s.add(n, f.Type, unit, at)
		return
	}
	seen := map[string]bool{}
	for i := range n.Len() {
		entry := n.Index(i)
		if entry.Kind() == object.Null {
			continue
		}
		child := unit
		child.Path = unit.Path.Where(identify(entry, keys)...)
		place := child.Path.String()
		if seen[place] {
			s.problems.Add(at.At(i), "has the same %s as an earlier entry; remove one", keys[0])
		}
		seen[place] = true
		if f.Type.Elem() == containerType {
			child.Container, child.List = object.StringAt(entry, "name"), f.Name
			s.splitContainer(entry, child, at.At(i))
			continue
		}
		// The parts of any other entry describe one thing, so they go together.
		child.Name = object.StringAt(entry, "name")
		s.add(entry, f.Type.Elem(), child, at.At(i))
	}
}

// splitContainer also notes which of the pod's lists the container is in.
func (s *splitter) splitContainer(n object.Node, unit Unit, at object.Path) {
	validateContainerName(unit, s.lists[unit.Container], at.Key("name"), s.problems)
	before := len(s.units)
	s.splitStruct(n, schema.Field{Type: containerType}, unit, at)
	// An entry with nothing but a name adds no container.
	if len(s.units) > before {
		s.lists[unit.Container] = unit.List
	}
}

// identify returns the fields by which a list entry is merged.
func identify(entry object.Node, keys []string) []object.Pair {
	pairs := make([]object.Pair, len(keys))
	for i, key := range keys {
		pairs[i].Key = key
		pairs[i].Value = textOr(entry.Get(key), "")
	}
	return pairs
}
