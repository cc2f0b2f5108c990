package applytest

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"
)

// address says where an object is stored. Without a name it stands for a collection.
type address struct {
	resource schema.GroupVersionResource
	client.ObjectKey
}

// write is a request that asks the server to store or delete something.
type write struct {
	address
	method, subresource, contentType string
	// body is in JSON, whatever was sent. It is nil if it could not be decoded.
	body     []byte
	isDryRun bool
}

// isToObject reports whether the write's body and its reply are the stored object, and not a Scale or the like.
func (w write) isToObject() bool { return w.subresource == "" || w.subresource == "status" }

// tiedTo returns the body of a patch that the server accepts only for this resource version of its object.
// It returns nil for any other write, and for a patch that names a version already.
func (w write) tiedTo(version string) []byte {
	isTextPatch := w.method == http.MethodPatch && !strings.HasSuffix(w.contentType, "cbor")
	if !isTextPatch || version == "" || parse(w.body).At("metadata", "resourceVersion").Text() != "" {
		return nil
	}
	if operations, isList := bytes.CutPrefix(bytes.TrimSpace(w.body), []byte("[")); isList {
		if parse(w.body).Len() == 0 {
			return nil
		}
		return fmt.Appendf(nil, `[{"op":"add","path":"/metadata/resourceVersion","value":%q},%s`, version, operations)
	}
	tied, _ := jsonpatch.MergePatch(w.body, fmt.Appendf(nil, `{"metadata":{"resourceVersion":%q}}`, version))
	return tied
}

// resourcePath captures a group, a version, a namespace, a resource, a name and a subresource.
var resourcePath = regexp.MustCompile(
	`^/(?:api|apis/([^/]+))/([^/]+)(?:/namespaces/([^/]+))?/([^/]+)(?:/([^/]+))?(?:/([^/]+).*)?$`)

// parseWrite reads a request whose path starts at the server's root. It reports false for one that is no write.
func parseWrite(request *http.Request, path string, body []byte) (write, bool) {
	parts := resourcePath.FindStringSubmatch(path)
	if parts == nil || request.Method == http.MethodGet {
		return write{}, false
	}
	w := write{method: request.Method, subresource: parts[6]}
	w.resource = schema.GroupVersionResource{Group: parts[1], Version: parts[2], Resource: parts[4]}
	w.Namespace, w.Name = parts[3], parts[5]
	if w.resource.Resource == "status" || w.resource.Resource == "finalize" { // as in /namespaces/shop/status
		w.subresource, w.resource.Resource = w.resource.Resource, "namespaces"
		w.ObjectKey = client.ObjectKey{Name: w.Namespace}
	}
	w.contentType, _, _ = strings.Cut(request.Header.Get("Content-Type"), ";")
	w.body = toJSON(w.contentType, body)
	if w.method == http.MethodPost && w.Name == "" {
		w.Name = parse(w.body).At("metadata", "name").Text()
	}

	isReview := w.resource.Group == "authentication.k8s.io" || w.resource.Group == "authorization.k8s.io"
	isConnection := slices.Contains([]string{"attach", "exec", "portforward", "proxy"}, w.subresource)
	// A delete has its options in its body.
	hasDryRunOption := w.method == http.MethodDelete && parse(w.body).Get("dryRun").Len() > 0
	w.isDryRun = hasDryRunOption || request.URL.Query().Has("dryRun")
	return w, !isEvent(w.resource) && !isReview && !isConnection
}

func isEvent(resource schema.GroupVersionResource) bool {
	return resource.Resource == "events" && (resource.Group == "" || resource.Group == "events.k8s.io")
}

// toJSON converts a request's body. It returns nil for one that it cannot decode.
func toJSON(contentType string, body []byte) []byte {
	var decoded runtime.Object
	var err error
	switch {
	case strings.HasSuffix(contentType, "protobuf"):
		decoded, _, err = scheme.Codecs.UniversalDeserializer().Decode(body, nil, nil)
	case strings.HasSuffix(contentType, "cbor"):
		// The oldest client-go that we support has no CBOR to import. One that sends it offers its decoder here.
		formats := dynamic.ConfigFor(&rest.Config{}).NegotiatedSerializer.SupportedMediaTypes()
		format, found := runtime.SerializerInfoForMediaType(formats, "application/cbor")
		if !found {
			return nil
		}
		decoded, _, err = format.Serializer.Decode(body, nil, &unstructured.Unstructured{})
	case json.Valid(body):
		return body
	case strings.HasSuffix(contentType, "yaml"):
		text, _ := yaml.YAMLToJSON(body)
		return text
	default:
		return nil
	}
	if err != nil {
		return nil
	}
	text, _ := json.Marshal(decoded)
	return text
}
