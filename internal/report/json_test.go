package report

import (
	"encoding/json"
	"strings"
	"testing"
)

func TestJSON(t *testing.T) {
	for reason, c := range map[string]struct{ text, want string }{
		"Plain text stays.":                     {`é <a> & 日本`, `é <a> & 日本`},
		"A name cannot clear the screen.":       {"\x1b[2J\u009b2J\x7f", `\u001b[2J\u009b2J\u007f`},
		"Nor start or overwrite a line.":        {"a\nb\r\u0085", `a\nb\r\u0085`},
		"Nor reverse the text that follows it.": {"a\u202e", `a\u202e`},
		"An invisible tag takes two escapes.":   {"\U000e0041", `\udb40\udc41`},
	} {
		value := map[string]string{c.text: c.text}
		var got strings.Builder
		if err := WriteJSON(&got, value); err != nil {
			t.Fatal(err)
		}
		quoted := `"` + c.want + `"`
		if got.String() != "{\n  "+quoted+": "+quoted+"\n}\n" {
			t.Errorf("%s\ngot %q", reason, &got)
		}
		if line := JSONLine(value); line != "{"+quoted+":"+quoted+"}" {
			t.Errorf("%s\ngot the line %q", reason, line)
		}
		var back map[string]string
		if err := json.Unmarshal([]byte(got.String()), &back); err != nil || back[c.text] != c.text {
			t.Errorf("%s\nit reads back as %q, %v", reason, back, err)
		}
	}
}
