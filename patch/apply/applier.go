package apply

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"
	"unicode"

	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/openapi"
	"k8s.io/client-go/tools/record"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/objectmatcher/objectmatcher/internal/annotation"
	"github.com/objectmatcher/objectmatcher/internal/compare"
	"github.com/objectmatcher/objectmatcher/internal/gotype"
	"github.com/objectmatcher/objectmatcher/internal/ownership"
	"github.com/objectmatcher/objectmatcher/patch"
	"github.com/objectmatcher/objectmatcher/patch/apply/internal/claims"
	"github.com/objectmatcher/objectmatcher/patch/apply/internal/decide"
	"github.com/objectmatcher/objectmatcher/patch/apply/internal/store"
)

// Applier applies objects through one client. It is safe for concurrent use. Make
// one for the life of the process: it remembers its own writes until the cache shows
// them, the schemas of custom kinds, and what the server overrides.
type Applier struct {
	client client.Client
	// manager is the field manager of all our writes, and key that of the last-applied annotation.
	manager string
	key     annotation.Key
	// otherNames are the field managers whose objects count as ours too.
	otherNames []string
	maxWait    time.Duration
	clock      clock.PassiveClock

	store    *store.Store
	schemas  *store.Schemas
	memories *store.Memories[decide.Memory]
	// predecessors holds what Recreate has deleted and not yet replaced.
	predecessors *store.Memories[decide.Predecessor]
	// idleClaims holds, for each StatefulSet, the last call of GrowClaims if that changed nothing.
	idleClaims *store.Memories[claims.IdleCall]
	// farLists holds the list of far children that each owner had last.
	farLists *store.Memories[rememberedList]
	quiet    quietObjects
	reporter reporter
}

// Config holds what an Applier can use besides its client. Every field is optional.
type Config struct {
	// Reader reads past the cache. Without it the client's subresource requests do that.
	Reader client.Reader
	// OpenAPI gives the schemas of custom kinds, as patch.WithOpenAPI would. Each group and
	// version is fetched when it is first needed, and again when the copy is old. While
	// a fetch fails, its kinds are compared without a schema.
	OpenAPI openapi.Client
	// Recorder gets an event for each write, deletion, refusal and contest. The event is on
	// the object's controlling owner, or else on the object.
	Recorder record.EventRecorder
	// Metrics gets counters of calls and of overridden and contested fields. Appliers may share one.
	Metrics prometheus.Registerer
	// FieldManager stands in for the program's name in the field manager that the Applier writes under,
	// which is that name, a colon and the annotation's key.
	FieldManager string
	// MaxWait is how long Recreate waits for an object that it has deleted to go, before it returns
	// ErrPending. 0 means 5 seconds.
	MaxWait time.Duration
}

// defaultMaxWait is how long a call may hold back a controller's worker from its other objects.
const defaultMaxWait = 5 * time.Second

// New is NewWithConfig with an empty Config. It suits tests, and programs without a manager.
func New(c client.Client, opts ...patch.Option) (*Applier, error) {
	return NewWithConfig(c, Config{}, opts...)
}

// NewWithConfig returns an Applier that writes through c. It uses c's scheme, and opts as patch.New does.
func NewWithConfig(c client.Client, config Config, opts ...patch.Option) (*Applier, error) {
	if gotype.IsNil(c) {
		return nil, errors.New("apply: the client is nil")
	}
	if strings.ContainsFunc(config.FieldManager, isUnprintable) {
		const problem = "apply: the field manager %q has a character that cannot be printed"
		return nil, fmt.Errorf(problem, config.FieldManager)
	}
	if config.MaxWait < 0 {
		return nil, fmt.Errorf("apply: MaxWait is %v, and must not be negative", config.MaxWait)
	}
	// The caller's options may replace the annotator, but not the scheme.
	opts = append([]patch.Option{patch.WithAnnotator(patch.DefaultAnnotator)}, opts...)
	comparer, err := compare.New(append(opts, patch.WithScheme(c.Scheme()))...)
	if err != nil {
		return nil, fmt.Errorf("apply: %w", err)
	}
	comparer.Annotation.Digests = true // the evidence for an override needs to know what was sent
	key := comparer.Annotation.Key
	a := &Applier{
		client: c, manager: ownership.ManagerName(cmp.Or(config.FieldManager, programName()), string(key)), key: key,
		maxWait: cmp.Or(config.MaxWait, defaultMaxWait), clock: clock.RealClock{},
		memories: store.NewMemories[decide.Memory](), predecessors: store.NewMemories[decide.Predecessor](),
		idleClaims: store.NewMemories[claims.IdleCall](), farLists: store.NewMemories[rememberedList](),
	}
	a.otherNames = append([]string{programName(), config.FieldManager}, comparer.Takeover...)
	a.store = store.New(c, orNil(config.Reader), a.manager, a.now)
	a.reporter = reporter{store: a.store, recorder: orNil(config.Recorder)}
	a.schemas = store.NewSchemas(orNil(config.OpenAPI), comparer, a.now)
	a.reporter.counters, err = newCounters(orNil(config.Metrics))
	if err != nil {
		return nil, fmt.Errorf("apply: metrics: %w", err)
	}
	return a, nil
}

func (a *Applier) now() time.Time { return a.clock.Now() }

// orNil turns an interface that holds a nil pointer into a nil interface.
func orNil[T any](value T) (result T) {
	if !gotype.IsNil(value) {
		result = value
	}
	return result
}

func isUnprintable(r rune) bool { return !unicode.IsPrint(r) }

func programName() string {
	if len(os.Args) == 0 || strings.ContainsFunc(filepath.Base(os.Args[0]), isUnprintable) {
		return "objectmatcher"
	}
	return filepath.Base(os.Args[0])
}

func (a *Applier) kindOf(obj client.Object) (schema.GroupVersionKind, error) {
	if gotype.IsNil(obj) {
		return schema.GroupVersionKind{}, patch.ErrNilObject
	}
	return a.client.GroupVersionKindFor(obj)
}
