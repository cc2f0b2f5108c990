package apply

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"

	"github.com/objectmatcher/objectmatcher/internal/jsondoc"
	"github.com/objectmatcher/objectmatcher/patch"
	"github.com/objectmatcher/objectmatcher/patch/apply/internal/claims"
	"github.com/objectmatcher/objectmatcher/patch/apply/internal/store"
)

// writeCheck is a check that must pass before the first claim of a call is changed.
type writeCheck struct {
	// pending is nil once the check has run, and err is then its outcome.
	pending func(context.Context) error
	err     error
}

func (w *writeCheck) run(ctx context.Context) error {
	if w.pending != nil {
		w.err = w.pending(ctx)
		w.pending = nil
	}
	return w.err
}

// growth is the work on one claim.
type growth struct {
	rules  claims.Claims
	handle *store.Handle
	check  *writeCheck
	// claim is the newest version that is known.
	claim      *corev1.PersistentVolumeClaim
	fromServer bool
	// before is the version that the first patch changed.
	before  *corev1.PersistentVolumeClaim
	changes []patch.Change
}

// run takes one step, resize or carry, with the writes that a fresh version of the claim needs.
func (g *growth) run(ctx context.Context, write func(context.Context, claims.Writes) error) error {
	_, err := store.Retry(ctx, func(from store.Source) (done bool, _ error) {
		mayBeStripped := !g.fromServer && g.rules.WritesFor(g.claim).NeedsManagedFields
		if from == store.Server || mayBeStripped || !g.handle.Trusts(g.claim) {
			live, err := g.handle.Read(ctx, store.Server)
			if live.Object == nil {
				return true, err
			}
			g.claim, g.fromServer = live.Object.(*corev1.PersistentVolumeClaim), true
		}
		return true, write(ctx, g.rules.WritesFor(g.claim))
	})
	return err
}

var errNotBound = errors.New("it is not bound yet, and only a bound claim can grow")

func (g *growth) resize(ctx context.Context, writes claims.Writes) error {
	if len(writes.Size) > 0 && g.claim.Status.Phase != corev1.ClaimBound {
		return errNotBound
	}
	err := g.send(ctx, writes.Size)
	if apierrors.IsForbidden(err) && strings.Contains(err.Error(), "must support resize") {
		return fmt.Errorf("its storage class cannot expand volumes: %w", err)
	}
	return err
}

func (g *growth) carry(ctx context.Context, writes claims.Writes) error {
	return g.send(ctx, writes.Others)
}

// send patches the claim, and notes the settings that the server has stored.
func (g *growth) send(ctx context.Context, settings []claims.Setting) error {
	if len(settings) == 0 {
		return nil
	}
	if err := g.check.run(ctx); err != nil {
		return err
	}
	// The resourceVersion prevents this from shrinking a claim that someone has just made larger.
	version := jsondoc.AppendString(nil, g.claim.ResourceVersion)
	body := jsondoc.With(jsondoc.EmptyObject, version, "metadata", "resourceVersion")
	for _, s := range settings {
		body = jsondoc.With(body, jsondoc.AppendString(nil, s.New), s.Keys...)
	}
	reply, err := g.handle.Patch(ctx, types.MergePatchType, body.Raw())
	if err != nil {
		return err
	}
	g.before = cmp.Or(g.before, g.claim)
	g.claim, g.fromServer = reply.(*corev1.PersistentVolumeClaim), true
	g.changes = append(g.changes, claims.ChangesIn(settings, g.claim)...)
	return nil
}
