package encode

import (
	"bytes"
	"strconv"

	"k8s.io/apimachinery/pkg/api/resource"
)

type quantity = resource.Quantity

// quantity writes q, which must be the encoder's own copy.
func (e *encoder) quantity(buf []byte, q *quantity) []byte {
	if e.mode == ByValue {
		return AppendQuantityValue(buf, q)
	}
	return append(append(append(buf, '"'), q.String()...), '"')
}

// AppendQuantityValue appends the JSON string that all spellings of q's value
// share: a plain decimal, unless that needs more than 18 zeros of padding.
func AppendQuantityValue(buf []byte, q *resource.Quantity) []byte {
	const zeros = "000000000000000000"
	if q.IsZero() {
		return append(buf, `"0"`...)
	}
	var scratch [24]byte
	mantissa, scale := q.AsCanonicalBytes(scratch[:0])
	buf = append(buf, '"')
	if mantissa[0] == '-' {
		buf, mantissa = append(buf, '-'), mantissa[1:]
	}
	digits := bytes.TrimRight(mantissa, "0")
	exponent := int(scale) + len(mantissa) - len(digits)
	switch point := len(digits) + exponent; {
	case exponent > len(zeros) || -point > len(zeros):
		buf = strconv.AppendInt(append(append(buf, digits...), 'e'), int64(exponent), 10)
	case exponent >= 0:
		buf = append(append(buf, digits...), zeros[:exponent]...)
	case point > 0:
		buf = append(append(append(buf, digits[:point]...), '.'), digits[point:]...)
	default:
		buf = append(append(append(buf, "0."...), zeros[:-point]...), digits...)
	}
	return append(buf, '"')
}
