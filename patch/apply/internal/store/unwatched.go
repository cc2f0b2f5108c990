package store

import (
	"reflect"

	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Unwatched returns a handle for a kind that the operator need not watch, such as ControllerRevision.
// Under controller-runtime's EnableReadYourWritesConsistency, a write would otherwise wait for an informer of that
// kind, which the operator may have no right to start. Read such an object from the Server only.
func (h *Handle) Unwatched() *Handle {
	unwatched := *h
	unwatched.unwatched = true
	return &unwatched
}

// unwatched is a write option that, if true, does what client.DisableReadYourWritesConsistency
// does. It goes by the field's name, since controller-runtime has that only from v0.25 on.
type unwatched bool

func (u unwatched) ApplyToCreate(options *client.CreateOptions) { u.applyTo(options) }

func (u unwatched) ApplyToDelete(options *client.DeleteOptions) { u.applyTo(options) }

func (u unwatched) applyTo(options any) {
	if !u {
		return
	}
	if field := reflect.ValueOf(options).Elem().FieldByName("DisableReadYourWritesConsistency"); field.IsValid() {
		field.SetBool(true)
	}
}
