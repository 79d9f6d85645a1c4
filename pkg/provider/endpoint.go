package provider

import (
	"cmp"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"unicode"

	"github.com/reel/reel/pkg/httpclient"
	"github.com/reel/reel/pkg/plugin"
)

// Service is a provider's own API, from which an adapter's defaults come.
type Service struct {
	BaseURL string
	// Path follows the base URL.
	Path string
	// KeyVariable and Model are used only on BaseURL's host.
	KeyVariable string
	Model       string
	// KeyHeader carries the key, if it is not a bearer token.
	KeyHeader string
	Headers   map[string]string
}

// Endpoint is where an instance posts, and with which credentials.
type Endpoint struct {
	// Own says that it is the provider's own host.
	Own     bool
	request *http.Request
	mask    *strings.Replacer
	// blind says that its model takes no images.
	blind bool
}

// Host returns the host and port, which are safe to show.
func (e *Endpoint) Host() string { return e.request.URL.Host }

// Format names the provider state of a wire format at this endpoint. It includes the host,
// because servers that share a format refuse each other's signatures and fields.
func (e *Endpoint) Format(wire string) string { return wire + "@" + e.Host() }

// Endpoint checks the settings, and fills in their defaults. It makes no network call.
func (service Service) Endpoint(env plugin.Env, s *Settings) (*Endpoint, error) {
	base, err := httpclient.ParseURL("base_url", cmp.Or(s.BaseURL, service.BaseURL))
	if err != nil {
		return nil, err
	}
	origin := strings.ToLower(base.Scheme + "://" + strings.TrimSuffix(base.Host, ":443"))
	own := strings.HasPrefix(service.BaseURL+"/", origin+"/")
	if own {
		s.Model = cmp.Or(s.Model, service.Model)
		if s.APIKey == "" {
			s.APIKey = env.Secret(service.KeyVariable)
		}
	}
	s.APIKey = strings.TrimSpace(s.APIKey)
	switch {
	case own && s.APIKey == "":
		return nil, &plugin.SettingError{Key: "api_key", Problem: fmt.Sprintf("%s needs a key: set %s, or api_key in the config", base.Host, service.KeyVariable)}
	case strings.ContainsFunc(s.APIKey, unicode.IsControl):
		return nil, &plugin.SettingError{Key: "api_key", Problem: "holds a line break or another control character"}
	case s.Model == "":
		return nil, &plugin.SettingError{Key: "model", Problem: fmt.Sprintf("is needed: name one of the models that %s serves", base.Host)}
	}

	headers := map[string]string{"Content-Type": "application/json"}
	if s.APIKey != "" && service.KeyHeader != "" {
		headers[service.KeyHeader] = s.APIKey
	} else if s.APIKey != "" {
		headers["Authorization"] = "Bearer " + s.APIKey
	}
	request, err := httpclient.Template(http.MethodPost, base.JoinPath(service.Path), service.Headers, headers, s.Headers)
	if err != nil {
		return nil, err
	}
	return &Endpoint{Own: own, request: request, mask: newMask(base, s, request.Header), blind: s.Images != nil && !*s.Images}, nil
}

// minSecret spares values such as "1" and "none", whose masking would garble messages.
const minSecret = 6

// newMask hides every credential that an endpoint sends.
func newMask(base *url.URL, s *Settings, header http.Header) *strings.Replacer {
	password, _ := base.User.Password()
	_, token, _ := strings.Cut(header.Get("Authorization"), " ")
	secrets := []string{s.APIKey, token, password, base.User.Username(), base.RawQuery}
	for name := range s.Headers {
		secrets = append(secrets, header.Get(name))
	}
	for _, values := range base.Query() {
		secrets = append(secrets, values...)
	}
	slices.SortFunc(secrets, func(a, b string) int { return len(b) - len(a) }) // one may begin another
	var pairs []string
	for _, secret := range secrets {
		if len(secret) >= minSecret {
			pairs = append(pairs, secret, "[redacted]")
		}
	}
	return strings.NewReplacer(pairs...)
}
