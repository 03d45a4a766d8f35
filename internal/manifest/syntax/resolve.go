package syntax

import (
	"math"
	"strconv"
	"strings"

	"github.com/workspace-defaults/function-workspace-defaults/internal/object"
)

// Resolve returns the kind that Kubernetes gives an unquoted scalar: YAML 1.1,
// but with timestamps and base-60 numbers as strings.
func Resolve(text string) object.Kind {
	if text == "" {
		return object.Null
	}
	switch c := text[0]; {
	case text == "~" || text == "null" || text == "Null" || text == "NULL":
		return object.Null
	case isDigit(c) || c == '-' || c == '+' || c == '.':
		if _, ok := parseNumber(text); ok {
			return object.Number
		}
	default:
		if _, ok := parseBool(text); ok {
			return object.Bool
		}
	}
	return object.String
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func parseBool(text string) (value, ok bool) {
	switch text {
	case "true", "True", "TRUE", "y", "Y", "yes", "Yes", "YES", "on", "On", "ON":
		return true, true
	case "false", "False", "FALSE", "n", "N", "no", "No", "NO", "off", "Off", "OFF":
		return false, true
	}
	return false, false
}

// parseNumber returns a number as JSON spells it. Infinity and NaN, which JSON
// lacks, and a JSON number beyond float64 stay as they are.
func parseNumber(text string) (string, bool) {
	switch text {
	case ".nan", ".NaN", ".NAN", ".inf", ".Inf", ".INF", "+.inf", "+.Inf", "+.INF", "-.inf", "-.Inf", "-.INF":
		return text, true
	}
	if strings.Trim(text, "0123456789abcdefABCDEFxXoO_.+-") != "" {
		return text, false
	}
	digits := text
	if text[0] != '.' {
		digits = strings.ReplaceAll(text, "_", "")
	}
	if integer, ok := parseInteger(digits); ok {
		return integer, true
	}
	f, err := strconv.ParseFloat(digits, 64)
	if err != nil || math.IsInf(f, 0) || strings.ContainsAny(digits, "xX") {
		return text, false
	}
	if whole := strings.TrimPrefix(digits, "-"); whole[0] != '0' && strings.Trim(whole, "0123456789") == "" {
		return digits, true
	}
	return object.FormatFloat(f), true
}

func parseInteger(digits string) (string, bool) {
	base := 0
	if binary, ok := strings.CutPrefix(digits, "0b"); ok {
		digits, base = binary, 2 // Kubernetes takes a sign after this prefix.
	}
	if i, err := strconv.ParseInt(digits, base, 64); err == nil {
		return strconv.FormatInt(i, 10), true
	}
	if u, err := strconv.ParseUint(digits, base, 64); err == nil {
		return strconv.FormatUint(u, 10), true
	}
	return "", false
}

// keyText returns the string that a key becomes on the way to JSON.
func keyText(key *Node) string {
	text := key.Text()
	if key.kind != object.Number {
		return text
	}
	if _, ok := parseInteger(strings.ReplaceAll(key.text, "_", "")); ok {
		return text
	}
	f, err := strconv.ParseFloat(text, 64)
	if err != nil {
		return strings.ToLower(strings.TrimPrefix(text, "+"))
	}
	return strconv.FormatFloat(f, 'g', -1, 32)
}
