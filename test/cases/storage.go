package cases

import (
	"cmp"
	"fmt"
	"strings"
	"testing"
)

const (
	stackFields   = "kind: Stack, metadata: {name: app, namespace: default}, spec: {stack: dev, projectRepo: 'https://git.example/app', branch: main}}"
	baseStack     = "{apiVersion: pulumi.com/v1, " + stackFields
	baseAlpha     = "{apiVersion: pulumi.com/v1alpha1, " + stackFields
	baseWorkspace = "{apiVersion: auto.pulumi.com/v1alpha1, kind: Workspace, metadata: {name: app, namespace: default}, spec: {git: {url: 'https://git.example/app', ref: main}}}"
)

// onlyInStacks ends an added container that has no resources. The operator
// would write it into a Stack, but it never writes to a Workspace's spec.
const onlyInStacks = ", resources: {}"

// forPulumi makes each row, which is about a Workspace's spec, a case of every Pulumi kind.
func forPulumi(tb testing.TB, group string, rows []row) []Case {
	var cases []Case
	for _, r := range rows {
		workspace := r
		workspace.adds = strings.ReplaceAll(cmp.Or(r.workspaceAdds, r.adds), onlyInStacks, "")
		cases = append(cases,
			r.build(tb, group+"/Stack", baseStack, "spec", "workspaceTemplate", "spec"),
			r.build(tb, group+"/v1alpha1", baseAlpha, "spec", "workspaceTemplate", "spec"),
			workspace.build(tb, group+"/Workspace", baseWorkspace, "spec"))
	}
	return cases
}

// disk spells resources. An empty size is left out.
func disk(request, limit string) string {
	var parts []string
	if request != "" {
		parts = append(parts, "requests: {ephemeral-storage: "+request+"}")
	}
	if limit != "" {
		parts = append(parts, "limits: {ephemeral-storage: "+limit+"}")
	}
	return "resources: {" + strings.Join(parts, ", ") + "}"
}

func pod(fields string) string { return "podTemplate: {spec: {" + fields + "}}" }

func pulumi(fields string) string { return "containers: [{name: pulumi, " + fields + "}]" }

func sized(volume, size string) string {
	return fmt.Sprintf("{name: %s, emptyDir: {sizeLimit: %s}}", volume, size)
}

// gets spells what the storage rules add. volumes come before share.
func gets(request, limit, share string, volumes ...string) string {
	container := barePulumi
	if request+limit != "" {
		container = pulumi(disk(request, limit))
	}
	if share != "" {
		volumes = append(volumes, sized("share", share))
	}
	if volumes == nil {
		return pod(container)
	}
	return pod(container + ", volumes: [" + strings.Join(volumes, ", ") + "]")
}

const barePulumi = "containers: [{name: pulumi" + onlyInStacks + "}]"

var builtIn = gets("4Gi", "8Gi", "6Gi")

// ownValueRows are the rows of the storage table in which the workspace
// container has values of its own, with those in each of their two places.
func ownValueRows() []row {
	var rows []row
	for _, r := range []row{
		{name: "request 1Gi", reason: "A small request lowers nothing.", own: disk("1Gi", ""), adds: gets("", "8Gi", "6Gi")},
		{name: "request 20Gi", reason: "The caps rise with the request.", own: disk("20Gi", ""), adds: gets("", "24Gi", "22Gi")},
		{name: "limit 2Gi", reason: "A lone limit is the request too.", own: disk("", "2Gi"), adds: gets("", "", "2Gi")},
		{name: "request 2Gi, limit 20Gi", reason: "share may use the whole limit.", own: disk("2Gi", "20Gi"), adds: gets("", "", "20Gi")},
		{name: "request 0", reason: "Zero is the object's own.", own: disk("0", ""), adds: gets("", "8Gi", "6Gi"), warnings: []string{"request is 0"}},
		{name: "request as a number", reason: "Bytes may be unquoted.", own: disk("5368709120", ""), adds: gets("", "9Gi", "7Gi")},
		{name: "decimal request", reason: "Mixed units lose no byte.", own: disk("10G", ""), adds: gets("", "13959929Ki", "11862777Ki")},
		{name: "decimal limit", reason: "The shorter spelling is used.", own: disk("", "10G"), adds: gets("", "", "10G")},
		{
			name: "request above limit", reason: "The operator cannot run it.", own: disk("9Gi", "2Gi"), adds: gets("", "", "2Gi"),
			warnings: []string{"request (9Gi) is above its limit (2Gi)"},
		},
		{
			name: "placeholder", reason: "What cannot be read passes unchanged.", own: disk("'${SIZE}'", ""),
			warnings: []string{"resources.requests.ephemeral-storage is not a quantity"}, invalid: true,
		},
	} {
		inContainer := r
		inContainer.name, inContainer.own = r.name+" on the container", pod(pulumi(r.own))
		rows = append(rows, r, inContainer)
	}
	return rows
}

func storageCases(tb testing.TB) []Case {
	const listed = "containers: [{name: pulumi}], "
	other := func(fields string) string { return "{name: helper, image: busybox, " + fields + "}" }
	return forPulumi(tb, "storage", append(ownValueRows(), []row{
		{name: "nothing", reason: "The built-in values apply.", adds: builtIn},
		{name: "nulls", reason: "Null counts as absent.", own: "{resources: null, podTemplate: {spec: {containers: null, volumes: null}}}", adds: builtIn, invalid: true},
		{name: "empty values", reason: "Entries join an empty value.", own: pod("containers: [], volumes: [{name: share, emptyDir: {}}]"), adds: builtIn},
		{name: "share size limit 20Gi", reason: "The limit makes room for it.", own: pod(listed + "volumes: [" + sized("share", "20Gi") + "]"), adds: gets("4Gi", "22Gi", "")},
		{name: "another emptyDir of 3Gi", reason: "It counts beside share.", own: pod(listed + "volumes: [" + sized("tmp", "3Gi") + "]"), adds: gets("4Gi", "11Gi", "6Gi")},
		{
			name: "unsized emptyDirs", reason: "Each is sized, a volume with no source too, and they count as one.",
			own:  pod(listed + "volumes: [{name: tmp, emptyDir: {}}, {name: bare}, {name: key, secret: {secretName: key}}]"),
			adds: gets("4Gi", "8Gi", "6Gi", sized("tmp", "6Gi"), sized("bare", "6Gi")),
		},
		{name: "second container requesting 10Gi", reason: "The pod's total counts.", own: pod("containers: [" + other(disk("10Gi", "")) + "]"), adds: gets("4Gi", "18Gi", "16Gi")},
		{name: "second container with a lone limit", reason: "It is that container's request.", own: pod("containers: [" + other(disk("", "10Gi")) + "]"), adds: gets("4Gi", "18Gi", "16Gi")},
		{name: "second container with a high limit", reason: "share is not capped below it.", own: pod("containers: [" + other(disk("1Gi", "30Gi")) + "]"), adds: gets("4Gi", "9Gi", "30Gi")},
		{
			name: "limits of two containers", reason: "The pod's limit is their sum.",
			own: "{" + disk("", "2Gi") + ", " + pod("containers: ["+other(disk("", "3Gi"))+"]") + "}", adds: pod("volumes: [" + sized("share", "5Gi") + "]"),
		},
		{name: "init container", reason: "It runs alone, so the larger counts.", own: pod(listed + "initContainers: [" + other(disk("10Gi", "")) + "]"), adds: gets("4Gi", "14Gi", "12Gi")},
		{
			name: "sidecar", reason: "It runs beside the workspace, so the sum counts.",
			own: pod(listed + "initContainers: [" + other("restartPolicy: Always, "+disk("10Gi", "")) + "]"), adds: gets("4Gi", "18Gi", "16Gi"),
		},
		{name: "share in memory", reason: "It takes no disk.", own: pod(listed + "volumes: [{name: share, emptyDir: {medium: Memory}}]"), adds: gets("4Gi", "8Gi", "")},
		{
			name: "share from a claim", reason: "The operator cannot run it.", own: pod(listed + "volumes: [{name: share, persistentVolumeClaim: {claimName: c}}]"),
			adds: gets("4Gi", "8Gi", ""), warnings: []string{"share volume names a source other than emptyDir"},
		},
		{name: "container over resources", reason: "The container wins.", own: "{" + disk("1Gi", "") + ", " + pod(pulumi(disk("2Gi", ""))) + "}", adds: gets("", "8Gi", "6Gi")},
		{
			name: "shadowed request", reason: "The container wins, though it asks for less.", warnings: []string{"request of 20Gi in spec.resources has no effect"},
			own: "{" + disk("20Gi", "") + ", " + pod(pulumi(disk("1Gi", ""))) + "}", adds: gets("", "8Gi", "6Gi"),
		},
		{
			name: "capped by a sidecar", reason: "Its limit is the whole pod's.", policy: "defaults: {storage: {limit: none}}", warnings: []string{"caps the whole pod at 1Gi, below the 5Gi"},
			own: pod("containers: [" + other(disk("", "1Gi")) + "]"), adds: gets("4Gi", "", "7Gi"),
		},
		{
			name: "size limit above the limit", reason: "The limit evicts it first.", warnings: []string{"size limit (9Gi) is above the pod's ephemeral-storage limit (2Gi)"},
			own: "{" + disk("", "2Gi") + ", " + pod(listed+"volumes: ["+sized("share", "9Gi")+"]") + "}",
		},
		{name: "split over both places", reason: "They merge key by key.", own: "{" + disk("2Gi", "") + ", " + pod(pulumi(disk("", "20Gi"))) + "}", adds: gets("", "", "20Gi")},
		{name: "containers not a list", reason: "A wrong type passes unchanged.", own: pod("containers: {name: pulumi}"), warnings: []string{"containers is an object, but must be a list"}, invalid: true},
		{name: "volume listed twice", reason: "We could size only one.", own: pod(listed + "volumes: [{name: a}, {name: a}]"), warnings: []string{"volumes[name=a] is listed twice"}, invalid: true},
		{name: "own sizes", reason: "The policy's sizes replace the built-in ones.", policy: "defaults: {storage: {request: 1Gi, limit: 3G, emptyDirSizeLimit: 1.5Gi}}", adds: gets("1Gi", "3G", "1536Mi")},
		{name: "request above the built-in limit", reason: "The built-in caps rise with it.", policy: "defaults: {storage: {request: 10Gi}}", adds: gets("10Gi", "14Gi", "12Gi")},
		{name: "request at the built-in limit", reason: "They need not.", policy: "defaults: {storage: {request: 8Gi}}", adds: gets("8Gi", "8Gi", "6Gi")},
		{name: "size limit above the built-in limit", reason: "That rises with it.", policy: "defaults: {storage: {emptyDirSizeLimit: 20Gi}}", adds: gets("4Gi", "22Gi", "20Gi")},
		{name: "no limit", reason: "none is not written.", policy: "defaults: {storage: {limit: none}}", adds: gets("4Gi", "", "6Gi")},
		{
			name: "no size limit", reason: "The limit stands in for it in the excess.", policy: "defaults: {storage: {emptyDirSizeLimit: none}}",
			own: pod(listed + "volumes: [" + sized("tmp", "3Gi") + "]"), adds: gets("4Gi", "11Gi", ""),
		},
		{name: "only a size limit", reason: "A podTemplate still lists containers.", policy: "defaults: {storage: {request: none, limit: none}}", adds: gets("", "", "6Gi")},
		{name: "only a size limit, raised", reason: "It stands in for the request.", policy: "defaults: {storage: {request: none, limit: none}}", own: disk("10Gi", ""), adds: gets("", "", "10Gi")},
		{name: "size limit below the request", reason: "It is never below own requests.", policy: "defaults: {storage: {emptyDirSizeLimit: 1Gi}}", own: disk("3Gi", ""), adds: gets("", "8Gi", "3Gi")},
		{name: "all none", reason: "Nothing is added.", policy: "defaults: {storage: {request: none, limit: none, emptyDirSizeLimit: none}}"},
	}...))
}
