package pulumi

import (
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestEquivalent(t *testing.T) {
	cpu := func(amount string) string { return "resources: {requests: {cpu: " + amount + "}}" }
	cases := map[string]struct {
		reason, a, b string
		want         bool
	}{
		"Respelled":        {reason: "Quantities compare by amount.", a: cpu("'0.5'"), b: cpu("500m"), want: true},
		"Number":           {reason: "A quantity may be a number.", a: cpu("1024"), b: cpu("1Ki"), want: true},
		"OtherAmount":      {reason: "The amount matters.", a: cpu("1"), b: cpu("2")},
		"ZeroAmount":       {reason: "A request of zero is a request.", a: cpu("0"), b: "resources: {requests: {}}"},
		"NotAQuantity":     {reason: "What would take minutes to parse is compared as text.", a: cpu("'1e-999999999'"), b: cpu("0")},
		"TextLikeQuantity": {reason: "A variable is text.", a: "env: [{name: A, value: '0.5'}]", b: "env: [{name: A, value: 500m}]"},
		"DroppedZero":      {reason: "Go types drop it.", a: inPod("hostNetwork: false, tolerations: []"), want: true},
		"KeptZero":         {reason: "It differs from the default.", a: inPod("enableServiceLinks: false")},
		"EmptyLabel":       {reason: "A map keeps it.", a: inPod("nodeSelector: {a: ''}"), b: inPod("nodeSelector: {}")},
		"Protocol":         {reason: "The CRD defaults it.", a: inPulumi("ports: [{containerPort: 80}]"), b: inPulumi("ports: [{containerPort: 80, protocol: TCP}]"), want: true},
		"OtherProtocol":    {reason: "Only the default is implied.", a: inPulumi("ports: [{containerPort: 80}]"), b: inPulumi("ports: [{containerPort: 80, protocol: UDP}]")},
		"Service":          {reason: "The CRD defaults it.", a: inPulumi("startupProbe: {grpc: {port: 1}}"), b: inPulumi("startupProbe: {grpc: {port: 1, service: ''}}"), want: true},
		"ProbePort":        {reason: "It is a number or a name.", a: inPulumi("startupProbe: {tcpSocket: {port: 1}}"), b: inPulumi("startupProbe: {tcpSocket: {port: 2}}")},
		"ObjectAsPort":     {reason: "A port has no fields to compare.", a: inPulumi("startupProbe: {tcpSocket: {port: {a: 0}}}"), b: inPulumi("startupProbe: {tcpSocket: {port: {}}}")},
		"Divisor": {
			reason: "The operator adds it.", want: true,
			a: "env: [{name: A, valueFrom: {resourceFieldRef: {resource: r}}}]", b: "env: [{name: A, valueFrom: {resourceFieldRef: {resource: r, divisor: '0'}}}]",
		},
		"BarePulumi":   {reason: "The operator supplies that entry.", a: inPulumi("resources: {}"), want: true},
		"BareSidecar":  {reason: "It supplies no other.", a: inPod("containers: [{name: helper}]")},
		"Order":        {reason: "A variable sees only those before it.", a: "env: [{name: A}, {name: B}]", b: "env: [{name: B}, {name: A}]"},
		"UnknownField": {reason: "It is compared as it is.", a: "git: {shallow: false}", b: "git: {}"},
		"WrongType":    {reason: "It equals only itself.", a: "env: {a: b}", b: "env: {a: c}"},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			a, b := stackWith(t, "", tc.a), stackWith(t, "", tc.b)
			got := []bool{Stack.Equivalent(a, b), Stack.Equivalent(b, a), Workspace.Equivalent(Stack.template.Find(a), Stack.template.Find(b))}
			if diff := cmp.Diff([]bool{tc.want, tc.want, tc.want}, got); diff != "" {
				t.Errorf("%s\n-want, +got:\n%s", tc.reason, diff)
			}
		})
	}
	if Stack.Equivalent(stackWith(t, "workspaceReclaimPolicy: Delete", ""), stackWith(t, "", "")) {
		t.Error("a difference outside the template is missed")
	}
}
