package apply

import (
	"errors"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

// ignorePreviewed returns nil for a create that the server refuses only because a preview has not stored an earlier
// child, such as the Namespace of a ConfigMap or the Role of a RoleBinding. Outside a pass, o is nil.
func (o *owner) ignorePreviewed(err error) error {
	var answer apierrors.APIStatus
	if o == nil || !apierrors.IsNotFound(err) || !errors.As(err, &answer) {
		return err
	}
	if missing := answer.Status().Details; missing != nil && slices.Contains(o.previewed, missing.Name) {
		return nil
	}
	return err
}
