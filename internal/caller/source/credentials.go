package source

import (
	"bytes"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/org/dsh-testkit/internal/caller/npmrc"
	"github.com/org/dsh-testkit/internal/shared/textfile"
)

const maxSettingsBytes = 1 << 20

var (
	// Registries and proxies go too: those come from the caller alone.
	unsafeSetting = regexp.MustCompile(`(?i)^"?//|auth|token|password|secret|username|email|otp|registr|scopes|proxy|cert|key|^ca(file|\[\])?$`)
	// A user or a query in a URL anywhere in a source, or a user and password before a bare host.
	secretInSource = regexp.MustCompile(`://[^/]*@|://[^/@]*:[^@]*[^/]@|://.*\?|^[^/\\@]+:[^/\\@]+@[^/@]+/`)
	urlWithUser    = regexp.MustCompile(`://[^/\s]*@`)
)

// scrubbers hold the files that mix credentials with settings that an install needs.
var scrubbers = map[string]func([]byte) []byte{".npmrc": scrubLines, ".yarnrc": scrubLines, ".yarnrc.yml": scrubYAML}

// holdsCredentials looks at the text, since a source that does not parse gets quoted in the refusal.
func holdsCredentials(input string) bool {
	return secretInSource.MatchString(strings.Replace(input, "ssh://git@", "ssh://", 1))
}

func isCredentialFile(name string) bool {
	return slices.Contains([]string{".git-credentials", ".netrc", "_netrc"}, name)
}

// isEnvFile picks the files that hold local secrets by convention.
func isEnvFile(name string) bool {
	return name == ".env" || name == ".envrc" || strings.HasPrefix(name, ".env.") || strings.HasSuffix(name, ".env")
}

// scrubLines drops comments too, which often hold an old token.
func scrubLines(raw []byte) []byte {
	text, _ := textfile.Decode(raw)
	var kept bytes.Buffer
	for line := range strings.FieldsFuncSeq(string(text), func(r rune) bool { return r == '\n' || r == '\r' }) {
		key, value := npmrc.Split(line)
		if key == "" || unsafeSetting.MatchString(key) || urlWithUser.MatchString(line) {
			continue
		}
		if strings.Contains(line, "=") {
			key += "=" + value
		}
		kept.WriteString(key + "\n")
	}
	return kept.Bytes()
}

func scrubYAML(raw []byte) []byte {
	var settings map[string]any
	if yaml.Unmarshal(raw, &settings) != nil {
		return nil
	}
	for key := range settings {
		if unsafeSetting.MatchString(key) || key == "networkSettings" {
			delete(settings, key)
		}
	}
	text, _ := yaml.Marshal(settings) // it came from YAML
	return text
}
