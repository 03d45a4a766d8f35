package syntax

import (
	"runtime"
	"strings"
	"testing"
)

func TestDenseOversizeDocumentIsRefusedInLittleMemory(t *testing.T) {
	const count = MaxObjectSize / 2
	for name, src := range map[string]string{
		"flow":  "a: [" + strings.Repeat("1,", count) + "1]",
		"pairs": "a: [" + strings.Repeat("b: c,", count) + "]",
		"block": strings.Repeat("- a\n", count),
		"JSON":  `{"a":[` + strings.Repeat("[1],", count) + "1]}",
	} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, err := Parse(src)
		runtime.ReadMemStats(&after)
		if allocated := (after.TotalAlloc - before.TotalAlloc) >> 20; !IsLimit(err) || allocated > 32 {
			t.Errorf("%s: got %v after allocating %d MiB", name, err, allocated)
		}
	}
}

func TestMeasuringPassesAListOfSmallItems(t *testing.T) {
	const count = 50_000
	item := `{"kind": "Stack", "spec": {"a": [1, 2], "b": "` + strings.Repeat("c", 60) + `"}}`
	for name, src := range map[string]string{
		"YAML": "items:\n" + strings.Repeat("- "+item+"\n", count),
		"JSON": `{"items": [` + strings.Repeat(item+",", count-1) + item + "]}",
	} {
		if tree, err := Parse(src); len(src) <= MaxObjectSize || err != nil || tree.Root.Get("items").Len() != count {
			t.Errorf("%s: a List of %d bytes gave %v", name, len(src), err)
		}
	}
}
