package jsondoc

import (
	"bytes"
	"encoding/json"
	"slices"
)

// pathAt gives err the path of the place where a prefix of JSON text breaks off.
func pathAt(prefix []byte, err error) error {
	type level struct {
		object bool
		name   string
		tokens int // names and values begun at this level
	}
	const enough = 32
	var open []level
	for decoder := json.NewDecoder(bytes.NewReader(prefix)); len(open) < enough; {
		token, end := decoder.Token()
		if end != nil {
			break
		}
		if token == json.Delim('}') || token == json.Delim(']') {
			open = open[:len(open)-1]
			continue
		}
		if len(open) > 0 {
			top := &open[len(open)-1]
			if top.object && top.tokens%2 == 0 {
				top.name, _ = token.(string)
			}
			top.tokens++
		}
		if delim, ok := token.(json.Delim); ok {
			open = append(open, level{object: delim == '{'})
		}
	}
	for _, l := range slices.Backward(open) {
		if l.object {
			err = InMember(l.name, err)
		} else {
			err = InItem(max(0, l.tokens-1), err)
		}
	}
	return err
}
