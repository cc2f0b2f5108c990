package skip

import (
	"context"
	"errors"
	"reflect"

	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"

	"github.com/objectmatcher/objectmatcher/patch/apply/internal/store"
)

// This file notes the writes that are always sent and that wrapper has no method for. Some exist only
// in newer versions of controller-runtime, with types that cannot be named here. Its interceptor has them all.

// intercepted returns the inner client, with its writes to subresources and its Apply noted.
func (s *Skipper) intercepted() client.Client {
	funcs := interceptor.Funcs{
		SubResourceCreate: s.createPart, SubResourceUpdate: s.updatePart, SubResourcePatch: s.patchPart,
	}
	hook(&funcs, "Apply", s.noteApply)
	hook(&funcs, "SubResourceApply", s.noteSubResourceApply)
	return interceptor.NewClient(withWatch{s.inner}, funcs)
}

func (s *Skipper) writerOf(subresource string) client.SubResourceWriter {
	if subresource == "status" {
		return s.inner.Status()
	}
	return s.inner.SubResource(subresource)
}

// createPart may be an eviction, which deletes.
func (s *Skipper) createPart(
	ctx context.Context, _ client.Client, name string, obj, body client.Object, opts ...client.SubResourceCreateOption,
) error {
	return s.write(obj, getsNoReply, func(*store.Probe) error {
		return s.writerOf(name).Create(ctx, obj, body, opts...)
	})
}

func (s *Skipper) updatePart(
	ctx context.Context, _ client.Client, name string, obj client.Object, opts ...client.SubResourceUpdateOption,
) error {
	// If the caller gives a SubResourceBody, the reply goes there and not into obj.
	fills := new(client.SubResourceUpdateOptions).ApplyOptions(opts).SubResourceBody == nil
	return s.write(obj, fills, func(*store.Probe) error { return s.writerOf(name).Update(ctx, obj, opts...) })
}

func (s *Skipper) patchPart(
	ctx context.Context, _ client.Client, name string,
	obj client.Object, patch client.Patch, opts ...client.SubResourcePatchOption,
) error {
	fills := new(client.SubResourcePatchOptions).ApplyOptions(opts).SubResourceBody == nil
	return s.write(obj, fills, func(*store.Probe) error { return s.writerOf(name).Patch(ctx, obj, patch, opts...) })
}

// hook sets a function of a struct, if the struct has one of that name.
func hook(funcs any, name string, handle func(args []reflect.Value) error) {
	field := reflect.ValueOf(funcs).Elem().FieldByName(name)
	if !field.IsValid() {
		return
	}
	field.Set(reflect.MakeFunc(field.Type(), func(args []reflect.Value) []reflect.Value {
		err := handle(args)
		return []reflect.Value{reflect.ValueOf(&err).Elem()}
	}))
}

// noteApply takes a context, a client, a configuration and options.
func (s *Skipper) noteApply(args []reflect.Value) error {
	return s.write(args[2].Interface(), getsReply, func(*store.Probe) error {
		return callApply(s.inner, args[0], args[2], args[3])
	})
}

// noteSubResourceApply takes a context, a client, a subresource, a configuration and options.
func (s *Skipper) noteSubResourceApply(args []reflect.Value) error {
	name := args[2].String()
	return s.write(args[3].Interface(), name == "status", func(*store.Probe) error {
		return callApply(s.writerOf(name), args[0], args[3], args[4])
	})
}

func callApply(receiver any, args ...reflect.Value) error {
	err, _ := reflect.ValueOf(receiver).MethodByName("Apply").CallSlice(args)[0].Interface().(error)
	return err
}

// withWatch gives a client the Watch method that the interceptor asks for. Wrapper hides it again.
type withWatch struct{ client.Client }

func (withWatch) Watch(context.Context, client.ObjectList, ...client.ListOption) (watch.Interface, error) {
	return nil, errors.ErrUnsupported
}
