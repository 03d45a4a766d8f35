package storage

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/workspace-defaults/function-workspace-defaults/internal/object"
	"github.com/workspace-defaults/function-workspace-defaults/internal/plan"
)

func gi(n int64) Size { return Bytes(n << 30) }

// podOf returns a pod with one container, and an emptyDir for each size limit.
func podOf(primary plan.Container, sizeLimits ...Size) plan.Pod {
	pod := plan.Pod{Containers: []plan.Container{primary}}
	for _, size := range sizeLimits {
		pod.EmptyDirs = append(pod.EmptyDirs, plan.EmptyDir{SizeLimit: size})
	}
	return pod
}

// beside returns a pod with a bare primary container, and one other.
func beside(other plan.Container) plan.Pod {
	return plan.Pod{Primary: "main", Containers: []plan.Container{{Name: "main"}, other}}
}

func TestDecide(t *testing.T) {
	builtIn := Defaults{Request: Default{Size: gi(4)}, Limit: Default{Size: gi(8)}, EmptyDirSizeLimit: Default{Size: gi(6)}}
	noLimit := builtIn
	noLimit.Limit = Default{}
	for reason, c := range map[string]struct {
		pod      plan.Pod
		defaults Defaults
		// adds holds the request, the limit and the size limit, with "-" for one that is not added.
		adds    string
		warning plan.Code
	}{
		"A bare pod gets the defaults.":            {podOf(plan.Container{}), builtIn, "4Gi 8Gi 6Gi", plan.Code{}},
		"A small request lowers nothing.":          {podOf(plan.Container{Request: gi(1)}), builtIn, "- 8Gi 6Gi", plan.Code{}},
		"The caps rise with a large one.":          {podOf(plan.Container{Request: gi(20)}), builtIn, "- 24Gi 22Gi", plan.Code{}},
		"A lone limit is the request too.":         {podOf(plan.Container{Limit: gi(2)}), builtIn, "- - 2Gi", plan.Code{}},
		"The limit makes room for a sized volume.": {podOf(plan.Container{}, gi(3), Size{}), builtIn, "4Gi 11Gi 6Gi", plan.Code{}},
		"A sidecar adds to the pod's request.":     {beside(plan.Container{Role: plan.Sidecar, Request: gi(10)}), builtIn, "4Gi 18Gi 16Gi", plan.Code{}},
		"An init container runs alone.":            {beside(plan.Container{Role: plan.Init, Request: gi(10)}), builtIn, "4Gi 14Gi 12Gi", plan.Code{}},
		"A request above the limit stops the pod.": {podOf(plan.Container{Request: gi(9), Limit: gi(2)}), builtIn, "- - 2Gi", plan.RequestAboveLimit},
		"A limit without a unit evicts it.":        {podOf(plan.Container{Limit: Bytes(8)}), builtIn, "- - 8", plan.TinyLimit},
		"So does a size limit of 500m.":            {podOf(plan.Container{}, Bytes(1)), builtIn, "4Gi 8Gi 6Gi", plan.TinyLimit},
		"And such a limit on another container.":   {beside(plan.Container{Name: "proxy", Role: plan.Init, Limit: Bytes(1)}), builtIn, "4Gi 8Gi 6Gi", plan.TinyLimit},
		"A size limit of 0 is none.":               {podOf(plan.Container{}, Bytes(0)), builtIn, "4Gi 8Gi 6Gi", plan.Code{}},
		"A request of 500m reserves one byte.":     {podOf(plan.Container{Request: Bytes(1)}), builtIn, "- 8Gi 6Gi", plan.ZeroRequest},
		"So it does on another container.":         {beside(plan.Container{Name: "proxy", Role: plan.Init, Request: Bytes(1)}), builtIn, "4Gi 8Gi 6Gi", plan.ZeroRequest},
		"A request of 0 reserves nothing.":         {podOf(plan.Container{Request: Bytes(0)}), builtIn, "- 8Gi 6Gi", plan.ZeroRequest},
		"An init container's limit caps the pod.":  {beside(plan.Container{Role: plan.Init, Limit: gi(1)}), noLimit, "4Gi - 6Gi", plan.CappedBySidecar},
		"Unless the workspace gets a limit too.":   {beside(plan.Container{Role: plan.Init, Limit: gi(1)}), builtIn, "4Gi 8Gi 6Gi", plan.Code{}},
		"A volume cannot outgrow the pod's limit.": {podOf(plan.Container{Limit: gi(2)}, gi(3)), builtIn, "- - 2Gi", plan.SizeLimitAboveLimit},
		"It may be as large as the limit, though.": {podOf(plan.Container{Limit: gi(2)}, gi(2)), builtIn, "- - 2Gi", plan.Code{}},
	} {
		p := plan.New(object.NewMap())
		sizing := Decide(p, c.pod, c.defaults)
		var adds []string
		for _, choice := range []Choice{sizing.Request, sizing.Limit, sizing.ForEmptyDir("", Size{})} {
			if choice.Outcome == plan.Added {
				adds = append(adds, choice.Size.String())
			} else {
				adds = append(adds, "-")
			}
		}
		var warning plan.Code
		for _, finding := range p.Findings {
			warning = finding.Code
		}
		if diff := cmp.Diff(c.adds, strings.Join(adds, " ")); diff != "" || warning != c.warning || len(p.Findings) > 1 {
			t.Errorf("%s\ngot findings %v, and -want, +got:\n%s", reason, p.Findings, diff)
		}
	}
}

func TestSizesAreSpelledAsTheOperatorWritesThem(t *testing.T) {
	for text, want := range map[string]string{"4096Mi": "4Gi", "1.5Gi": "1536Mi", "10G": "10G", "1000Ki": "1024k", "1e9": "1G", "1234567": "1234567"} {
		size, err := ParseSize(text)
		rewritten := resource.MustParse(want)
		if err != nil || size.String() != want || rewritten.String() != want {
			t.Errorf("%s is spelled %s and rewritten as %s, want %s (error: %v)", text, size, &rewritten, want, err)
		}
	}
	for _, text := range []string{"", "Gi", "4GB", "-1Gi", "2Ei", "1e-999999999"} {
		if size, err := ParseSize(text); err == nil {
			t.Errorf("%q parses as %s", text, size)
		}
	}
}
