package ownership

import (
	"crypto/sha256"
	"fmt"
	"strings"
)

// ManagerName returns the field manager that Apply writes under. Nothing else uses that name, not even the
// same program's other clients, so whatever it owns is as the last write of Apply left it.
func ManagerName(program, annotationKey string) string {
	const longest = 128 // the server's limit
	name := program + ":" + annotationKey
	if len(name) <= longest {
		return name
	}
	sum := sha256.Sum256([]byte(name))
	suffix := fmt.Sprintf("-%x", sum[:8])
	return strings.ToValidUTF8(name[:longest-len(suffix)], "") + suffix
}

// IsManagerName reports whether ManagerName gives this name to any program that uses the key. It cannot
// tell if the program's own name is so long that the colon after it was cut off.
func IsManagerName(name, annotationKey string) bool {
	colon := strings.LastIndexByte(name, ':') // a key has none
	return colon >= 0 && name == ManagerName(name[:colon], annotationKey)
}
