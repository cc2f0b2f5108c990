package jsondoc

import (
	"errors"
	"math"
	"strconv"
	"strings"
)

// maxNumberLength is longer than any canonical number.
const maxNumberLength = 32

var (
	errNotANumber  = errors.New("not a JSON number")
	errNumberRange = errors.New("number is too large for a 64-bit float")
	errNotFinite   = errors.New("NaN and infinity have no JSON form")
)

func isDigit(c byte) bool { return c >= '0' && c <= '9' }

// AppendFloat appends the shortest digits that read back as f at the given
// precision, with an exponent only below 1e-6 and from 1e21.
func AppendFloat(dst []byte, f float64, bitSize int) ([]byte, error) {
	if math.IsNaN(f) || math.IsInf(f, 0) {
		return dst, errNotFinite
	}
	if bitSize == 32 {
		f, _ = strconv.ParseFloat(strconv.FormatFloat(f, 'e', -1, 32), 64)
	}
	switch size := math.Abs(f); {
	case size == 0:
		return append(dst, '0'), nil
	case size >= 1e-6 && size < 1e21:
		return strconv.AppendFloat(dst, f, 'f', -1, 64), nil
	}
	dst = strconv.AppendFloat(dst, f, 'e', -1, 64)
	if n := len(dst); dst[n-2] == '0' && dst[n-3] == '-' { // e-07 becomes e-7
		dst = append(dst[:n-2], dst[n-1])
	}
	return dst, nil
}

// AppendNumber appends the canonical form of a JSON number.
func AppendNumber(dst []byte, text string) ([]byte, error) {
	sign, whole, fraction, exponent, ok := splitNumber(text)
	if !ok {
		return dst, errNotANumber
	}
	if digits, ok := wholeDigits(whole, fraction, exponent); ok {
		if i, err := strconv.ParseInt(sign+digits, 10, 64); err == nil {
			return strconv.AppendInt(dst, i, 10), nil
		}
		if u, err := strconv.ParseUint(sign+digits, 10, 64); err == nil {
			return strconv.AppendUint(dst, u, 10), nil
		}
	}
	f, err := strconv.ParseFloat(text, 64)
	if err != nil {
		return dst, errNumberRange
	}
	return AppendFloat(dst, f, 64)
}

func splitNumber(text string) (sign, whole, fraction, exponent string, ok bool) {
	if strings.HasPrefix(text, "-") {
		sign, text = "-", text[1:]
	}
	ok = true
	if i := strings.IndexAny(text, "eE"); i >= 0 {
		text, exponent = text[:i], text[i+1:]
		signed := len(exponent) > 1 && strings.IndexByte("+-", exponent[0]) >= 0 && allDigits(exponent[1:])
		ok = signed || allDigits(exponent)
	}
	whole, fraction, hasPoint := strings.Cut(text, ".")
	ok = ok && allDigits(whole) && (whole == "0" || whole[0] != '0') && (!hasPoint || allDigits(fraction))
	return sign, whole, fraction, exponent, ok
}

func allDigits(s string) bool {
	for i := range len(s) {
		if !isDigit(s[i]) {
			return false
		}
	}
	return s != ""
}

// wholeDigits writes out a number that is whole and has at most 20 digits.
func wholeDigits(whole, fraction, exponent string) (string, bool) {
	if fraction == "" && exponent == "" {
		return whole, len(whole) <= 20
	}
	var shift int64
	if exponent != "" {
		var err error
		shift, err = strconv.ParseInt(exponent, 10, 32)
		if err != nil {
			return "", false
		}
	}
	all := strings.TrimLeft(whole+fraction, "0")
	digits := strings.TrimRight(all, "0")
	zeros := shift + int64(len(all)-len(digits)-len(fraction))
	if digits == "" || zeros < 0 || zeros+int64(len(digits)) > 20 {
		return "", false
	}
	return digits + strings.Repeat("0", int(zeros)), true
}
