package manifesttest

import (
	"math/rand/v2"
	"strings"
)

// RandomYAML returns a short document in a mix of styles, with some random
// typos that may or may not break it.
func RandomYAML(random *rand.Rand, typos int) string {
	g := generator{random: random}
	g.collection(0, 3)
	text := g.text.String()
	for range typos {
		at := random.IntN(len(text) + 1)
		end := min(at+random.IntN(3), len(text))
		text = text[:at] + g.pick("", "", " ", "\n", "\n ", "\t", ":", ": ", "- ", "? ", "#", " #", ",", "'", `"`, "|", "]", "{", "&a ", "*a", `\`) + text[end:]
	}
	if random.IntN(4) == 0 {
		text = strings.TrimSuffix(text, "\n")
	}
	if random.IntN(8) == 0 {
		text = strings.ReplaceAll(text, "\n", "\r\n")
	}
	return text
}

// generator writes one random document.
type generator struct {
	text    strings.Builder
	random  *rand.Rand
	anchors []string
}

// pick returns one of the choices.
func (g *generator) pick(choices ...string) string { return choices[g.random.IntN(len(choices))] }

// write picks one of the choices, in which a line break is followed by indent.
func (g *generator) write(indent int, choices ...string) {
	g.text.WriteString(strings.ReplaceAll(g.pick(choices...), "\n", "\n"+strings.Repeat(" ", indent)))
}

// endLine ends a line, perhaps with a comment or blank lines.
func (g *generator) endLine(indent int) {
	g.write(indent, "", "", "", "", "", " ", " # c", "\n", "\n# c", "\n   # c", "\n    ")
	g.text.WriteString("\n")
}

// collection writes a block-style map or list.
func (g *generator) collection(indent, depth int) {
	isList := depth < 3 && g.random.IntN(3) == 0
	for i := range 1 + g.random.IntN(3) {
		if i > 0 {
			g.text.WriteString(strings.Repeat(" ", indent))
		}
		key := string(rune('p' + i))
		switch {
		case isList:
			g.text.WriteString("-")
		case len(g.anchors) > 0 && g.random.IntN(6) == 0:
			g.text.WriteString("<<: *" + g.pick(g.anchors...) + "\n")
			continue
		default:
			g.write(indent, key+":", key+":", key+":", key+" :", `"`+key+`":`, "? "+key+"\n:")
		}
		g.value(indent, depth-1, isList)
	}
}

// value writes what follows a key or a dash.
func (g *generator) value(indent, depth int, inList bool) {
	if inList && depth > 0 && g.random.IntN(2) == 0 {
		g.text.WriteString(" ")
		g.collection(indent+2, depth)
		return
	}
	choice := g.random.IntN(8)
	if choice > 1 && choice < 6 && depth <= 0 {
		choice = 7
	}
	if choice < 6 {
		defer g.anchor()()
	}
	switch choice {
	case 0:
		g.endLine(indent)
	case 1:
		g.write(indent, " |", " |-", " |+", " >", " >+ # c", " |1")
		g.write(indent, "\n  x", "\n  x\n  y", "\n  x\n\n   y\n  # z", "")
		g.endLine(indent)
	case 2, 3, 4, 5:
		g.endLine(indent)
		indent += 1 + g.random.IntN(3)
		g.text.WriteString(strings.Repeat(" ", indent))
		g.collection(indent, depth)
	default:
		g.write(indent, " ", " ", " ", "\n  ", " # c\n  ")
		g.flow(indent+1, depth)
		g.endLine(indent)
	}
}

// anchor sometimes writes one. Aliases use it once the returned func is called.
func (g *generator) anchor() func() {
	if g.random.IntN(4) > 0 {
		return func() {}
	}
	name := g.pick("a", "b", "c", "d")
	g.text.WriteString(" &" + name + " ")
	return func() { g.anchors = append(g.anchors, name) }
}

// flow writes a scalar, an alias or a flow-style collection.
func (g *generator) flow(indent, depth int) {
	if len(g.anchors) > 0 && g.random.IntN(2) == 0 {
		g.text.WriteString("*" + g.pick(g.anchors...))
		return
	}
	defer g.anchor()()
	if depth < 0 || g.random.IntN(2) == 0 {
		g.write(indent, "x", "x y", "x\ny", "010", "no", "~", "null", "{}", "[]", "{ }", "'x''\n y'", `"x\ty"`, "a:b", "-x")
		return
	}
	brackets, gap := g.pick("{}", "[]"), g.pick("", " ", "\n ", " # c\n")
	g.text.WriteString(brackets[:1])
	for i := range 1 + g.random.IntN(2) {
		g.write(indent, ","[:min(i, 1)]+gap)
		if brackets == "{}" || g.random.IntN(6) == 0 {
			g.text.WriteString(string(rune('p' + i)))
			if g.random.IntN(6) == 0 {
				g.write(indent, "", ": ")
				continue
			}
			g.text.WriteString(": ")
		}
		g.flow(indent, depth-1)
	}
	g.write(indent, gap, ","+gap)
	g.text.WriteString(brackets[1:])
}
