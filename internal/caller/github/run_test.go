package github

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/org/dsh-testkit/internal/shared/report"
)

func TestRun_FailureIsAnnotatedSummarisedAndKept(t *testing.T) {
	r := newRunner(t, nil)
	r.reports(reportWith(report.BootFailed.Errorf("100%% broken\r::error::forged ##[error]x").WithFix("Mend it.").
		At(report.Position{File: "src/a,b.js", Line: 3})))
	r.action(1)
	r.wantCommand("error", "file=src/a%2Cb.js,line=3,title=DSH Testkit%3A boot.failed::100%25 broken%0A: :error::forged ## [error]x%0AFix: Mend it.")
	wantPhrases(t, r.file("GITHUB_STEP_SUMMARY"), "boot.failed", "Mend it.")
	out := r.outputs()
	wantEqual(t, "outputs", []string{out["verdict"], out["exit-code"], out["report"]}, []string{"failed", "1", filepath.Join(out["output"], "report.json")})
	wantPhrases(t, out["artifact-name"], "dsh-testkit-test--")
	wantEqual(t, "requests", r.api.Requests(), "[]")
}

func TestRun_AnnotationsStayUnderTheRunnersCap(t *testing.T) {
	r := newRunner(t, nil)
	findings := locatedErrors(30)
	findings[0].Message, findings[0].Fix, findings[0].File = strings.Repeat("é", 9000), "The fix.", "../outside.js"
	for range 30 {
		findings = append(findings, report.NetworkRefused.Warnf("refused"))
	}
	r.reports(reportWith(findings...))
	r.action(1)
	errors := r.commands("error")
	wantEqual(t, "errors and warnings", []int{len(errors), len(r.commands("warning"))}, []int{9, 8})
	r.wantCommand("notice", "43 more")
	if len(errors[0]) > maxCommandBytes || !strings.HasSuffix(errors[0], "The fix.") || strings.Contains(errors[0], "file=") {
		t.Errorf("want a short annotation with its fix and no file: %s", errors[0])
	}
}

func TestRun_OutputCannotActOnTheJob(t *testing.T) {
	r := newRunner(t, nil)
	writeReport := r.cli
	r.cli = func(output string, stdout, stderr io.Writer) int {
		for _, piece := range []string{":", ":error::a\n", " ::set-output name=x::y\r::warning::b\nc #", "#[error]d\n"} {
			_, _ = io.WriteString(stdout, piece)
		}
		_, _ = io.WriteString(stderr, "main.go:1:1: e\nx.ts(1,2): error TS1: f\n  3:4  error  g  rule\nx.js: line 1, col 2, Error - h (r)\n::add-mask::unended")
		return writeReport(output, stdout, stderr)
	}
	r.action(0)
	lines := strings.Split(strings.TrimSpace(r.log.String()), "\n")
	token, stopped := strings.CutPrefix(lines[0], "::stop-commands::")
	if !stopped || len(token) < 20 || lines[len(lines)-1] != "::"+token+"::" {
		t.Fatalf("the output is not between stop-commands and its token:\n%s", &r.log)
	}
	inside := strings.Join(lines[1:len(lines)-1], "\n")
	if found := regexp.MustCompile(`(?mi)^\s*::|##\[|\r|\.go:|\s+error\s`).FindString(inside); found != "" {
		t.Errorf("%q is in:\n%s", found, inside)
	}
	wantPhrases(t, inside, "error::a", "unended")
}

func TestRun_WithoutAReportSaysWhy(t *testing.T) {
	for name, c := range map[string]struct {
		stderr     string
		exit, want int
		says       string
	}{
		"in a nested checkout": {"dsh-test: repo/p/dsh-testkit.yaml:4: unknown key\ndsh-test: try tools\n", 2, 2, "file=p/dsh-testkit.yaml,line=4,title=DSH Testkit::unknown key%0Atry tools"},
		"no engine":            {"· resolve\ndsh-test: dial tcp 127.0.0.1:2375: refused\n", 3, 3, "DSH Testkit::dial tcp 127.0.0.1:2375: refused"},
		"silent":               {"", 3, 3, "exit code 3 and no report"},
		"exit 0":               {"", 0, 2, "without testing anything"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRunner(t, nil)
			writeFile(t, "repo/.git/HEAD", "")
			writeFile(t, "repo/p/dsh-testkit.yaml", "")
			r.cli = func(_ string, _, stderr io.Writer) int {
				_, _ = fmt.Fprint(stderr, c.stderr)
				return c.exit
			}
			r.action(c.want)
			r.wantCommand("error", c.says)
			wantEqual(t, "report and artifact", r.outputs()["report"]+r.outputs()["artifact-name"], "")
		})
	}
}

func TestRun_ThatNeverEndedIsNoPass(t *testing.T) {
	r := newRunner(t, nil)
	r.step("plan")
	r.step("report")
	wantEqual(t, "exit code", r.step("finish"), 3)
	r.wantCommand("error", "stopped")
}

func TestRun_FilesAlreadyInTheOutputAreNeitherBelievedNorUploaded(t *testing.T) {
	r := newRunner(t, map[string]string{"output": "out"})
	writeFile(t, "out/report.json", encode(t, reportWith()))
	r.action(2)
	r.wantCommand("error", "absent or an empty directory")
	wantEqual(t, "report and artifact", r.outputs()["report"]+r.outputs()["artifact-name"], "")
}

func TestRun_ALinkInTheOutputStopsTheUpload(t *testing.T) {
	r := newRunner(t, nil)
	writeReport := r.cli
	r.cli = func(output string, stdout, stderr io.Writer) int {
		code := writeReport(output, stdout, stderr)
		must(t, os.Symlink(r.env["GITHUB_OUTPUT"], filepath.Join(output, "link")))
		return code
	}
	r.action(0)
	r.wantCommand("warning", "not a regular file")
	wantEqual(t, "artifact", r.outputs()["artifact-name"], "")
}

func TestSetOutputs_RefusesWhatCouldAddAKey(t *testing.T) {
	r := newRunner(t, nil)
	j := newJob(Deps{Getenv: func(name string) string { return r.env[name] }})
	for _, value := range []string{"a\nb=c", "a\rb", libraryDelimiter} {
		if j.setOutputs(map[string]string{"name": value}) == nil {
			t.Errorf("%q was accepted", value)
		}
	}
	must(t, j.setOutputs(map[string]string{"name": "value"}))
	wantEqual(t, "file", r.file("GITHUB_OUTPUT"), "name<<"+libraryDelimiter+"\nvalue\n"+libraryDelimiter+"\n")
}
