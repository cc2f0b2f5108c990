// Package controlplane runs a real etcd and kube-apiserver inside the test process.
// Both listen on loopback only.
package controlplane

import (
	"io"
	"net/url"
	"path/filepath"
	"testing"
	"time"

	"github.com/go-logr/logr"
	"github.com/stretchr/testify/require"
	"go.etcd.io/etcd/server/v3/embed"
	"go.uber.org/zap"
	"k8s.io/apiserver/pkg/storage/storagebackend"
	"k8s.io/client-go/rest"
	"k8s.io/klog/v2"
	apiserver "k8s.io/kubernetes/cmd/kube-apiserver/app/testing"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"
)

func init() {
	klog.SetLogger(logr.Discard())
	klog.SetOutput(io.Discard)
	ctrllog.SetLogger(logr.Discard())
}

// quiet keeps the server's start-up chatter out of a failing test's output.
type quiet struct{ testing.TB }

func (quiet) Log(...any)          {}
func (quiet) Logf(string, ...any) {}

// Start runs a control plane until the test ends, and returns an administrator's config.
func Start(t testing.TB) *rest.Config {
	t.Helper()
	storage := storagebackend.NewDefaultConfig("/registry", nil)
	storage.Transport.ServerList = []string{startEtcd(t)}
	server, err := apiserver.StartTestServer(quiet{t}, &apiserver.TestServerInstanceOptions{DisableInvariantChecks: true}, []string{
		"--advertise-address=127.0.0.1",
		"--endpoint-reconciler-type=none",
		"--allow-privileged=true",
		"--authorization-mode=RBAC",
	}, storage)
	require.NoError(t, err)
	t.Cleanup(server.TearDownFn)

	config := rest.CopyConfig(server.ClientConfig)
	config.QPS, config.WarningHandler = -1, rest.NoWarnings{}
	config.ContentType, config.AcceptContentTypes = "", ""
	return config
}

func startEtcd(t testing.TB) string {
	anyPort := []url.URL{{Scheme: "http", Host: "127.0.0.1:0"}}
	config := embed.NewConfig()
	config.Dir = filepath.Join(t.TempDir(), "etcd")
	config.ListenClientUrls, config.AdvertiseClientUrls = anyPort, anyPort
	config.ListenPeerUrls, config.AdvertisePeerUrls = anyPort, anyPort
	config.InitialCluster = config.InitialClusterFromName(config.Name)
	config.UnsafeNoFsync, config.EnableGRPCGateway = true, false
	config.ZapLoggerBuilder = embed.NewZapLoggerBuilder(zap.NewNop())
	etcd, err := embed.StartEtcd(config)
	require.NoError(t, err)
	t.Cleanup(etcd.Close)
	select {
	case <-etcd.Server.ReadyNotify():
	case <-time.After(time.Minute):
		t.Fatal("etcd did not start")
	}
	return "http://" + etcd.Clients[0].Addr().String()
}
