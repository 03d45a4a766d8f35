package manifesttest

import (
	"math/rand/v2"
	"strings"
	"testing"
)

// The property tests are only as good as the range of their documents.
func TestRandomYAMLCoversTheGrammar(t *testing.T) {
	const documents = 1000
	random := rand.New(rand.NewPCG(1, 1))
	counts := map[string]int{}
	features := []string{"- ", "? ", "<<: *", " &", " |", " >", "{", "[", "'", `"`, " # c", "\r\n"}
	for range documents {
		text := RandomYAML(random, 0)
		for _, feature := range features {
			if strings.Contains(text, feature) {
				counts[feature]++
			}
		}
	}
	for _, feature := range features {
		if counts[feature] < documents/20 {
			t.Errorf("only %d of %d documents have %q", counts[feature], documents, feature)
		}
	}
}
