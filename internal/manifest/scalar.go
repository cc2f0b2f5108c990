package manifest

import (
	"encoding/base64"
	"regexp"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/objectmatcher/objectmatcher/internal/jsondoc"
)

// words are the unquoted scalars that YAML 1.1, which kubectl reads, gives a meaning.
var words = func() map[string]string {
	table := map[string]string{"": "null"}
	for json, spellings := range map[string]string{
		"true":  "y Y yes Yes YES on On ON true True TRUE",
		"false": "n N no No NO off Off OFF false False FALSE",
		"null":  "~ null Null NULL",
	} {
		for spelling := range strings.FieldsSeq(spellings) {
			table[spelling] = json
		}
	}
	return table
}()

var (
	decimal   = regexp.MustCompile(`^[-+]?(\.\d+|\d+(\.\d*)?)([eE][-+]?\d+)?$`)
	notFinite = regexp.MustCompile(`^([-+]?\.(inf|Inf|INF)|\.(nan|NaN|NAN))$`)
)

// scalar reads n as kubectl does. The text is JSON unless it is a string.
func scalar(n *yaml.Node) (text string, isString bool, err error) {
	tagged := n.Style&yaml.TaggedStyle != 0
	switch {
	case tagged && n.Tag == "!!binary":
		decoded, err := base64.StdEncoding.DecodeString(strings.Join(strings.Fields(n.Value), ""))
		if err != nil {
			return "", true, &lineError{n.Line, "the !!binary value is not base64"}
		}
		return string(decoded), true, nil
	case tagged && !strings.HasPrefix(n.Tag, "!!"):
		return "", true, &lineError{n.Line, "the value starts with !, which YAML reads as a tag; put it in quotes"}
	case tagged && n.Tag == "!!str", !tagged && n.Style != 0:
		return n.Value, true, nil
	}
	if json, ok := words[n.Value]; ok {
		return json, false, nil
	}
	if !strings.ContainsAny(n.Value[:1], "0123456789+-.") {
		return n.Value, true, nil
	}
	digits := strings.ReplaceAll(n.Value, "_", "")
	if i, err := strconv.ParseInt(digits, 0, 64); err == nil {
		return strconv.FormatInt(i, 10), false, nil
	}
	if u, err := strconv.ParseUint(digits, 0, 64); err == nil {
		return strconv.FormatUint(u, 10), false, nil
	}
	if f, err := strconv.ParseFloat(digits, 64); err == nil && decimal.MatchString(digits) {
		number, err := jsondoc.AppendFloat(nil, f, 64)
		return string(number), false, err
	}
	if notFinite.MatchString(n.Value) {
		return "", true, &lineError{n.Line, "NaN and infinity have no JSON form; put the value in quotes"}
	}
	return n.Value, true, nil
}
