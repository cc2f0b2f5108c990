package apply

import (
	"errors"
	"fmt"
	"net/http"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/discovery"
	coreclient "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/record"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/objectmatcher/objectmatcher/internal/gotype"
	"github.com/objectmatcher/objectmatcher/patch"
)

// Manager is the part of controller-runtime's manager that ForManager uses.
type Manager interface {
	GetClient() client.Client
	GetAPIReader() client.Reader
	GetConfig() *rest.Config
	GetHTTPClient() *http.Client
}

// ForManager returns an Applier for a controller-runtime manager: NewWithConfig with the manager's client and
// with ConfigFor. It sends no request. Beyond what New needs, the program should be allowed to create and patch events.
func ForManager(m Manager, opts ...patch.Option) (*Applier, error) {
	config, err := ConfigFor(m)
	if err != nil {
		return nil, err
	}
	return NewWithConfig(m.GetClient(), config, opts...)
}

// ConfigFor returns the Config that ForManager uses, for you to change and to pass to NewWithConfig with the
// manager's client. It has the manager's uncached reader, schemas and events from the manager's cluster,
// and controller-runtime's registry of metrics. It sends no request.
func ConfigFor(manager Manager) (Config, error) {
	if gotype.IsNil(manager) || manager.GetConfig() == nil {
		return Config{}, errors.New("apply: the manager is nil, or has no configuration")
	}
	schemas, err := discovery.NewDiscoveryClientForConfigAndClient(manager.GetConfig(), manager.GetHTTPClient())
	if err != nil {
		return Config{}, fmt.Errorf("apply: %w", err)
	}
	config := Config{Reader: manager.GetAPIReader(), OpenAPI: schemas.OpenAPIV3(), Metrics: metrics.Registry}
	if source, ok := manager.(recorderSource); ok {
		config.Recorder = source.GetEventRecorderFor(programName())
		return config, nil
	}
	config.Recorder, err = newRecorder(manager.GetConfig(), manager.GetHTTPClient())
	if err != nil {
		return Config{}, fmt.Errorf("apply: %w", err)
	}
	return config, nil
}

// recorderSource is a manager that still has this method, which controller-runtime is going to remove.
// Its recorder is better than ours, since it stops with the manager.
type recorderSource interface {
	GetEventRecorderFor(string) record.EventRecorder
}

func newRecorder(config *rest.Config, httpClient *http.Client) (record.EventRecorder, error) {
	core, err := coreclient.NewForConfigAndClient(config, httpClient)
	if err != nil {
		return nil, err
	}
	broadcaster := record.NewBroadcaster()
	broadcaster.StartRecordingToSink(&coreclient.EventSinkImpl{Interface: core.Events("")})
	// Our events name their objects by reference, so the scheme needs no types.
	return broadcaster.NewRecorder(runtime.NewScheme(), corev1.EventSource{Component: programName()}), nil
}
