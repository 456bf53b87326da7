package npmrc

import (
	"cmp"
	"encoding/base64"
	"net/url"
	"slices"
	"strings"
)

// Credentials are those of one registry.
type Credentials struct {
	// Authorization is the value of that header, or "".
	Authorization string
	Certificate   CertificateFiles
}

// Host returns the host of a URL as npm compares it: in lower case, and without its scheme's usual port.
func Host(address *url.URL) string {
	return strings.TrimSuffix(strings.ToLower(address.Host), map[string]string{"https": ":443", "http": ":80"}[address.Scheme])
}

// Credentials returns those with the longest match for a URL's host and path. Failing that, as with npm, the package's
// registry lends its own to any path on its host, since many registries keep tarballs outside their own path.
func (s *Settings) Credentials(target, registry *url.URL) Credentials {
	found := s.credentialsFor(target)
	if found == (Credentials{}) && Host(target) == Host(registry) {
		return s.credentialsFor(registry)
	}
	return found
}

func (s *Settings) credentialsFor(target *url.URL) Credentials {
	return cmp.Or(s.credentialsAbove(target.Host, target.EscapedPath()), s.credentialsAbove(Host(target), target.EscapedPath()))
}

func (s *Settings) credentialsAbove(host, path string) Credentials {
	for place := "//" + host + path; len(place) > len("//"); {
		if found := (Credentials{s.authorization(place + ":"), s.certificateFiles(place + ":")}); found != (Credentials{}) {
			return found
		}
		if trimmed, hadSlash := strings.CutSuffix(place, "/"); hadSlash {
			place = trimmed
		} else {
			place = place[:strings.LastIndexByte(place, '/')+1]
		}
	}
	return Credentials{}
}

func (s *Settings) authorization(prefix string) string {
	switch token, pair, user := s.values[prefix+"_authToken"], s.values[prefix+"_auth"], s.values[prefix+"username"]; {
	case token != "":
		return "Bearer " + token
	case pair != "":
		return "Basic " + pair
	case user != "":
		password, _ := base64.StdEncoding.DecodeString(s.values[prefix+"_password"])
		return "Basic " + base64.StdEncoding.EncodeToString([]byte(user+":"+string(password)))
	}
	return ""
}

// Secrets lists the credentials, for redaction.
func (s *Settings) Secrets() []string {
	var secrets []string
	for key, value := range s.values {
		if slices.ContainsFunc([]string{"_authToken", "_auth", "_password"}, func(end string) bool { return strings.HasSuffix(key, end) }) {
			secrets = append(secrets, value)
		}
		if prefix, ok := strings.CutSuffix(key, "_password"); ok { // it is sent joined to the name, and encoded anew
			_, sent, _ := strings.Cut(s.authorization(prefix), " ")
			secrets = append(secrets, sent)
		}
	}
	return secrets
}
