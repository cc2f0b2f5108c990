package apply

import (
	"errors"

	"github.com/objectmatcher/objectmatcher/internal/refusal"
)

func (t *target) withoutSecrets(err error) error {
	if t.name.gvk.Group != "" || t.name.gvk.Kind != "Secret" || errors.As(err, new(outdated)) {
		return err
	}
	return refusal.WithoutSecrets(err)
}
