package apply

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/objectmatcher/objectmatcher/internal/fieldpath"
	"github.com/objectmatcher/objectmatcher/internal/jsondoc"
	"github.com/objectmatcher/objectmatcher/internal/refusal"
	"github.com/objectmatcher/objectmatcher/internal/schema"
)

// ErrImmutable matches every *ImmutableError under errors.Is.
var ErrImmutable = errors.New("immutable fields cannot be changed")

// ImmutableError means that a change is valid, but can never be made to the existing object.
// Trying again will not help. Restore the fields, or use Applier.Recreate if the object may be deleted.
type ImmutableError struct {
	// Fields are the refused changes, in the syntax of patch.IgnorePaths.
	Fields []string
	// Err is the server's answer.
	Err error
}

// Error names the fields, and gives the server's own words less a Secret's values.
func (e *ImmutableError) Error() string {
	return fmt.Sprintf("%v: %s: %v", ErrImmutable, strings.Join(e.Fields, ", "), e.Err)
}

// Unwrap returns ErrImmutable and the server's answer.
func (e *ImmutableError) Unwrap() []error { return []error{ErrImmutable, e.Err} }

// checkRemovals answers for the server where that would accept a removal and silently undo it.
// The annotation would then forget the field, and the change would never be reported again.
func (p *plan) checkRemovals(n name) error {
	var problems field.ErrorList
	merged := schema.NewFinder(p.Merged)
	for _, d := range p.differences {
		if d.fate != held && d.Field.Irremovable != nil && !d.New.Exists() && d.Field.Irremovable(d.Old, merged.At(d.Path[:len(d.Path)-1])) {
			problems = append(problems, field.Forbidden(field.NewPath(d.Path.String()), "may not change once set: the server keeps "+d.Old.Text()))
		}
	}
	if problems == nil {
		return nil
	}
	return apierrors.NewInvalid(n.gvk.GroupKind(), n.key.Name, problems)
}

// refused ends a patch that the server will not take.
func (c *call) refused(ctx context.Context, p *plan, live client.Object, r refusal.Refusal) (Result, error) {
	fields := p.immutableFields(r)
	if len(fields) == 0 {
		return Result{}, c.withoutSecrets(r.Err)
	}
	immutable := &ImmutableError{Fields: fields, Err: c.withoutSecrets(r.Err)}
	replacement, err := p.Replacement()
	if err != nil {
		return Result{}, err
	}
	// Whoever hears "immutable" may delete the object. That cures no typo, and the server
	// calls a field immutable whatever its new value, so it is asked about a new object too.
	err = c.tryCreate(ctx, withoutNodePortsOf(p.Live, replacement))
	switch {
	case err == nil && c.mayDelete:
		return c.replace(ctx, p, live, replacement, immutable)
	case err == nil:
		return Result{}, immutable
	case apierrors.IsForbidden(err) && !refusal.In(err).ByAdmission && !c.mayDelete:
		return Result{}, immutable // a quota or a missing right, which says nothing against the object
	default:
		return Result{}, fmt.Errorf("the change to %s was refused, and so would a new object be: %w", strings.Join(fields, ", "), c.withoutSecrets(err))
	}
}

func (p *plan) immutableFields(r refusal.Refusal) (fields []string) {
	for i := range p.differences {
		if d := &p.differences[i]; d.fate != held && findsImmutable(r, d) {
			fields = append(fields, d.Path.String())
		}
	}
	if len(fields) > 0 {
		return fields
	}
	// Validation names some fields otherwise than their JSON does, such as a volume's source.
	// The changes beside such a name then stand for it.
	for _, c := range r.Causes {
		for _, d := range p.differences {
			if path := d.Path.String(); d.fate != held && c.SaysImmutable() && c.IsBeside(path) && !slices.Contains(fields, path) {
				fields = append(fields, path)
			}
		}
	}
	return fields
}

// tryCreate asks the server whether it would create object. AlreadyExists is its very last check, and so means yes.
func (c *call) tryCreate(ctx context.Context, object jsondoc.Node) error {
	obj, err := c.decode(object)
	if err != nil {
		return err
	}
	return client.IgnoreAlreadyExists(c.client.Create(ctx, forCreate(obj), client.FieldOwner(c.manager), client.DryRunAll))
}

// withoutNodePortsOf leaves out of a new Service the node ports that the old one still holds.
func withoutNodePortsOf(old, service jsondoc.Node) jsondoc.Node {
	held := []jsondoc.Node{old.At("spec", "healthCheckNodePort")}
	for port := range old.At("spec", "ports").Children {
		held = append(held, port.Get("nodePort"))
	}
	var paths []fieldpath.Path
	for _, port := range held {
		if port.Kind() != jsondoc.Number {
			continue
		}
		paths = append(paths, fieldpath.MustParse("spec.ports[nodePort="+port.Text()+"].nodePort"))
		if service.At("spec", "healthCheckNodePort").Equal(port) {
			paths = append(paths, fieldpath.Member("spec", "healthCheckNodePort"))
		}
	}
	var w jsondoc.Writer
	fieldpath.Remove(&w, service, paths...)
	return jsondoc.MustParse(w.Buf)
}
