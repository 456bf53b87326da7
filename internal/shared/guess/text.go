package guess

import (
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
)

// Word is what stands for any text, and Folder the one in the workspace that holds the files which guessed paths name.
const (
	Word   = "sample"
	Folder = "dsh-testkit-samples"
)

// Files holds the content of each file in Folder.
var Files = map[string]string{
	"sample.txt":  "The first line.\n第二行。\n",
	"sample.md":   "# Sample\n\nA *short* note.\n",
	"sample.json": `{"name": "sample", "items": [1, 2]}` + "\n",
	"sample.csv":  "name,count\nsample,1\n",
	"sample.png": "\x89PNG\r\n\x1a\n\x00\x00\x00\rIHDR\x00\x00\x00\x01\x00\x00\x00\x01\x08\x06\x00\x00\x00\x1f\x15\xc4\x89" +
		"\x00\x00\x00\rIDATx\xdac\xfc\xcf\xc0P\x0f\x00\x04\x85\x01\x80\x84\xa9\x8c!\x00\x00\x00\x00IEND\xaeB`\x82",
}

type cue struct {
	words *regexp.Regexp
	value string
}

func cueOf(words, value string) cue { return cue{regexp.MustCompile(`\b(` + words + `)s?\b`), value} }

const aFile = Folder + "/sample.txt"

// byName pairs the words of a parameter's name or format with a value that fits them. The first that matches wins.
var byName = []cue{
	cueOf(`url|uri|link|href|endpoint`, "https://example.com/"),
	cueOf(`(out|output|dest|destination|save) (path|file|to|as)`, Folder+"/output.txt"),
	cueOf(`dir|directory|folder|cwd|root|workdir`, Folder),
	cueOf(`path|file|filename|filepath|image`, aFile),
	cueOf(`email`, "sample@example.com"),
	cueOf(`date time|datetime|timestamp`, "2026-01-02T03:04:05Z"),
	cueOf(`date`, "2026-01-02"),
	cueOf(`uuid`, "123e4567-e89b-42d3-a456-426614174000"),
	cueOf(`json`, "{}"),
	cueOf(`expression|formula`, "1 + 1"),
	cueOf(`timezone|tz`, "UTC"),
}

// byContent picks the file for a path, by what the parameter's description says of it.
var byContent = []cue{cueOf(`image|png|picture|screenshot`, ".png"), cueOf(`json`, ".json"), cueOf(`csv`, ".csv"), cueOf(`markdown|md`, ".md")}

var wordBreak = regexp.MustCompile(`([a-z0-9])([A-Z])|[_-]`)

func match(cues []cue, words, otherwise string) string {
	words = strings.ToLower(wordBreak.ReplaceAllString(words, "$1 $2"))
	if i := slices.IndexFunc(cues, func(c cue) bool { return c.words.MatchString(words) }); i >= 0 {
		return cues[i].value
	}
	return otherwise
}

// textFor returns a string for a parameter, whose name is the last word of its path.
func textFor(path string, schema map[string]any) string {
	name := strings.TrimSuffix(path, " []")
	name = name[strings.LastIndexByte(name, ' ')+1:]
	value := match(byName, text(schema, "format")+" "+name, Word)
	if value == aFile {
		value = strings.TrimSuffix(aFile, ".txt") + match(byContent, name+" "+text(schema, "description"), ".txt")
	}
	if pattern := text(schema, "pattern"); pattern != "" {
		if compiled, err := regexp.Compile(pattern); err == nil && !compiled.MatchString(value) {
			parsed, _ := syntax.Parse(pattern, syntax.Perl) // it has just compiled
			return shortestMatch(parsed)
		}
	}
	const longest = 10_000
	value += strings.Repeat("a", max(int(min(number(schema, "minLength", 0), longest))-len(value), 0))
	return value[:max(int(min(number(schema, "maxLength", longest), float64(len(value)))), 0)]
}

func shortestMatch(pattern *syntax.Regexp) string {
	switch pattern.Op {
	case syntax.OpLiteral:
		return string(pattern.Rune)
	case syntax.OpCharClass:
		for i := 0; i < len(pattern.Rune); i += 2 {
			if pattern.Rune[i+1] >= '0' {
				return string(max(pattern.Rune[i], '0'))
			}
		}
		return string(pattern.Rune[:min(len(pattern.Rune), 1)])
	case syntax.OpAnyChar, syntax.OpAnyCharNotNL:
		return "a"
	case syntax.OpCapture, syntax.OpPlus, syntax.OpAlternate:
		return shortestMatch(pattern.Sub[0])
	case syntax.OpRepeat:
		return strings.Repeat(shortestMatch(pattern.Sub[0]), pattern.Min)
	case syntax.OpConcat:
		var joined strings.Builder
		for _, part := range pattern.Sub {
			joined.WriteString(shortestMatch(part))
		}
		return joined.String()
	}
	return ""
}
