package cli

import (
	"encoding/json"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/objectmatcher/objectmatcher/internal/cli/manifest"
	"github.com/objectmatcher/objectmatcher/internal/jsondoc"
	"github.com/objectmatcher/objectmatcher/internal/secret"
	"github.com/objectmatcher/objectmatcher/patch"
)

func (a *app) lastAppliedCommand() *cobra.Command {
	var key string
	cmd := &cobra.Command{
		Use:   "last-applied FILE...",
		Short: "Print the decoded last-applied annotation",
		Long: `Print each object's last-applied annotation as JSON, whether it is stored plain, in
base64 or zipped. Where it lacks apiVersion, kind, name or namespace, the object's are
filled in. Secret values are masked. The exit status is 1 if an object has none.`,
		Example: "  kubectl get deploy web -o yaml | objectmatcher last-applied -",
	}
	annotationFlag(cmd, &key)
	return a.withObjectsFrom(manifest.Reader{NeedsObjects: true}, cmd, func(objects []manifest.Object) error {
		for _, o := range objects {
			applied, err := lastApplied(o, key)
			if err != nil {
				return err
			}
			if !applied.Exists() {
				a.complain(exitDifferent, o.Errorf("it has no annotation %s", key))
				continue
			}
			// A controller may have copied a Secret's annotations.
			if o.IsSecret() || applied.Get("kind").Text() == "Secret" {
				applied = secret.Redact(nil, applied)
			}
			if printedSize(applied, 0) > maxObjectSize {
				a.out.jsonText(applied.Raw()) // on one line
			} else if err := a.out.json(json.RawMessage(applied.Raw())); err != nil {
				return o.Errorf("%w", err)
			}
		}
		return nil
	})
}

// lastApplied returns the object in o's annotation, or the zero Node. It can stand as a manifest, although
// a typed object is recorded without its kind, and a name or a namespace may have been left to the server.
func lastApplied(o manifest.Object, key string) (jsondoc.Node, error) {
	original, err := patch.NewAnnotator(key).GetOriginalConfiguration(o.Unstructured())
	if err != nil {
		return jsondoc.Node{}, fmt.Errorf("%s: %w", o.Source, err)
	}
	if original == nil {
		return jsondoc.Node{}, nil
	}
	applied, err := new(jsondoc.Doc).ParseWithNulls(original)
	if err != nil {
		return jsondoc.Node{}, o.Errorf("%w", err)
	}
	fill := func(from jsondoc.Node, path ...string) {
		recorded := applied.At(path...)
		if missing := recorded.IsBlank() || recorded.Kind() == jsondoc.Null; missing && from.At(path...).Exists() {
			applied = jsondoc.With(applied, from.At(path...).Raw(), path...)
		}
	}
	described := describedBy(applied, o)
	fill(described, "apiVersion")
	fill(described, "kind")
	fill(o.JSON, "metadata", "name")
	fill(o.JSON, "metadata", "namespace")
	return applied, nil
}

// describedBy returns what has the apiVersion and kind of applied: o, or else its reference to
// the owner from which a controller copied the annotation, as from a Deployment to its ReplicaSets.
func describedBy(applied jsondoc.Node, o manifest.Object) jsondoc.Node {
	if name := applied.At("metadata", "name"); name.Text() != o.Name {
		for _, owner := range o.JSON.At("metadata", "ownerReferences").Items() {
			if owner.Get("name").Equal(name) {
				return owner
			}
		}
	}
	return o.JSON
}
