package cli

import (
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/objectmatcher/objectmatcher/internal/cli/manifest"
)

func (a *app) driftCommand() *cobra.Command {
	var flags diffFlags
	cmd := &cobra.Command{
		Use:   "drift LIVE...",
		Short: "Tell how live objects differ from what was last applied, and who changed them",
		Long: `Compare each live object with its own last-applied annotation, as diff would with a
desired file. Each change leads from the live value back to the applied one. Values that
the annotation does not hold, such as a Secret's, are listed. Objects without an
annotation of their own are skipped.

With --show-managed-fields in the input, it also lists each value that another manager
owns and the annotation does not vouch for. Those count as drift only under --exclusive.

The exit status is 0 when nothing has drifted, 1 when something has, and 2 after an error
or when the input is an empty list or every object was skipped.`,
		Example: `  kubectl get deploy,svc -o yaml --show-managed-fields | objectmatcher drift -
  objectmatcher drift live.yaml --exclusive spec.template --ignore spec.replicas -o json`,
	}
	flags.addTo(cmd, "text", "json")
	return a.withObjectsFrom(manifest.Reader{NeedsObjects: true}, cmd, func(objects []manifest.Object) error {
		return a.drift(objects, flags)
	})
}

func (a *app) drift(objects []manifest.Object, flags diffFlags) error {
	j, err := a.judgeFor(flags)
	if err != nil {
		return err
	}
	j.fromAnnotation = true
	verdicts, writersUnknown := make([]verdict, len(objects)), false
	for i, o := range objects {
		verdicts[i] = newVerdict(o)
		a.settle(&verdicts[i], j.drift(&verdicts[i], o))
		if verdicts[i].Action == actionPatch && !o.JSON.At("metadata", "managedFields").Exists() {
			writersUnknown = true
		}
	}
	if writersUnknown {
		a.warn(errors.New("to see who wrote each value, get the objects with --show-managed-fields"))
	}
	if !slices.ContainsFunc(verdicts, func(v verdict) bool { return v.Action != actionSkip }) {
		err := fmt.Errorf("no object has an annotation %s of its own; --annotation selects another key", flags.key)
		a.complain(exitTrouble, err)
	}
	return a.out.report(verdicts, flags.output.name)
}

func (j judge) drift(v *verdict, live manifest.Object) error {
	applied, err := lastApplied(live, j.key)
	if err != nil {
		return err
	}
	if !applied.Exists() {
		v.Action, v.Reason = actionSkip, "it has no annotation"
		return nil
	}
	kind, name := applied.Get("kind").Text(), applied.At("metadata", "name").Text()
	if kind != live.Kind || name != live.Name {
		v.Action, v.Reason = actionSkip, fmt.Sprintf("its annotation is a copy of that of %s %s", kind, name)
		return nil
	}
	current := live.Unstructured()
	applied = fillUnrecorded(v, j.comparer.Kinds.RootOf(current), applied, live.JSON)
	desired := &unstructured.Unstructured{Object: applied.Value().(map[string]any)}
	desired.SetNamespace(live.Namespace) // a backup may have been restored into another
	if err := j.compare(v, current, desired); err != nil {
		return live.Errorf("against its annotation: %w", err)
	}
	return nil
}
