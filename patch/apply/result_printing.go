package apply

import (
	"cmp"
	"encoding/json"
	"fmt"
	"log/slog"
	"path"
	"reflect"
	"strings"

	"github.com/objectmatcher/objectmatcher/internal/gotype"
	"github.com/objectmatcher/objectmatcher/patch"
)

// logged is a Result that is safe to show.
type logged struct {
	Action       Action         `json:"action"`
	Object       string         `json:"object"`
	Changes      []patch.Change `json:"changes,omitempty"`
	Overridden   []patch.Change `json:"overridden,omitempty"`
	Contested    []Contest      `json:"contested,omitempty"`
	Terminating  bool           `json:"terminating,omitempty"`
	RestartsPods bool           `json:"restartsPods,omitempty"`
	NotReady     string         `json:"notReady,omitempty"`
}

func (r Result) logged() logged {
	l := logged{
		Action: r.Action, Changes: r.Changes, Overridden: r.Overridden, Contested: r.Contested,
		Terminating: r.Terminating, RestartsPods: r.RestartsPods,
	}
	if r.Ref.Name != "" {
		l.Object = r.Ref.Kind + " " + path.Join(r.Ref.Namespace, r.Ref.Name)
	} else if !gotype.IsNil(r.Object) {
		// Typed clients clear the kind, which is then the name of the Go type.
		goType := gotype.Indirect(reflect.TypeOf(r.Object))
		kind := cmp.Or(r.Object.GetObjectKind().GroupVersionKind().Kind, goType.Name())
		l.Object = kind + " " + path.Join(r.Object.GetNamespace(), r.Object.GetName())
	}
	if r.NotReady != nil {
		l.NotReady = r.NotReady.Error()
	}
	return l
}

// String describes the result on one line.
func (r Result) String() string {
	text := strings.TrimSpace(string(r.Action) + " " + r.logged().Object)
	if len(r.Changes) > 0 {
		text += fmt.Sprint(" ", r.Changes)
	}
	if len(r.Overridden) > 0 {
		text += fmt.Sprint(", overridden ", r.Overridden)
	}
	if len(r.Contested) > 0 {
		text += fmt.Sprint(", contested ", r.Contested)
	}
	if r.Terminating {
		text += ", terminating"
	}
	if r.NotReady != nil {
		text += ", not ready: " + r.NotReady.Error()
	}
	return text
}

// GoString is String, so that %#v shows no Secret either.
func (r Result) GoString() string { return r.String() }

// MarshalLog gives a logr logger the result, with the object's name in place of the object.
func (r Result) MarshalLog() any { return r.logged() }

// LogValue gives a slog logger the result, with the object's name in place of the object.
func (r Result) LogValue() slog.Value { return slog.AnyValue(r.logged()) }

// MarshalJSON gives the result as it is logged, with the object's name in place of the object.
// Loggers use it for a slice or a map of Results.
func (r Result) MarshalJSON() ([]byte, error) { return json.Marshal(r.logged()) }
