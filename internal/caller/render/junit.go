package render

import (
	"cmp"
	"encoding/xml"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/org/dsh-testkit/internal/shared/report"
	"github.com/org/dsh-testkit/internal/shared/words"
)

// JUnit writes one test suite with a case for each stage, attempt and leg.
// The plugin's faults are failures. What could not be judged is an error, since readers take a skip for a pass.
func JUnit(w io.Writer, r *report.Report) error {
	body, err := xml.MarshalIndent(suiteOf(r), "", "  ")
	if err != nil {
		return fmt.Errorf("encode JUnit: %w", err)
	}
	_, err = io.WriteString(w, xml.Header+defuseAll(string(body))+"\n")
	return err
}

// JUnitTotals gives the counts of what JUnit writes, as a phrase.
func JUnitTotals(r *report.Report) string {
	s := suiteOf(r)
	return fmt.Sprintf("%s, %d passed, %d failed, %s, %d skipped",
		words.Count(s.Tests, "test"), s.Tests-s.Failures-s.Errors-s.Skipped, s.Failures, words.Count(s.Errors, "error"), s.Skipped)
}

type testSuite struct {
	XMLName    xml.Name   `xml:"testsuite"`
	Name       string     `xml:"name,attr"`
	Tests      int        `xml:"tests,attr"`
	Failures   int        `xml:"failures,attr"`
	Errors     int        `xml:"errors,attr"`
	Skipped    int        `xml:"skipped,attr"`
	Time       string     `xml:"time,attr"`
	Timestamp  string     `xml:"timestamp,attr"`
	Properties []property `xml:"properties>property"`
	Cases      []testCase `xml:"testcase"`
}

type property struct {
	Name  string `xml:"name,attr"`
	Value string `xml:"value,attr"`
}

type testCase struct {
	Name      string   `xml:"name,attr"`
	ClassName string   `xml:"classname,attr"`
	Time      string   `xml:"time,attr"`
	File      string   `xml:"file,attr,omitempty"`
	Line      int      `xml:"line,attr,omitempty"`
	Failure   *problem `xml:"failure"`
	Error     *problem `xml:"error"`
	Skipped   *problem `xml:"skipped"`
	Output    string   `xml:"system-out,omitempty"`
}

type problem struct {
	Message string `xml:"message,attr,omitempty"`
	Type    string `xml:"type,attr,omitempty"`
	Detail  string `xml:",chardata"`
}

func suiteOf(r *report.Report) testSuite {
	suite := testSuite{
		Name:       "dsh-testkit",
		Time:       seconds(wallTimeMs(r)),
		Timestamp:  r.StartedAt.UTC().Format("2006-01-02T15:04:05"),
		Properties: propertiesOf(r),
	}
	for _, stage := range r.Stages {
		suite.add(stageCase(stage, r.Findings))
	}
	if r.Repeatability != nil {
		for i, attempt := range r.Repeatability.Attempts {
			suite.add(verdictCase("dsh.attempts", fmt.Sprintf("attempt %d", i+1), attempt.Verdict, attempt.DurationMs, nil))
		}
	}
	byLeg := map[report.Axes][]report.Finding{}
	for _, f := range r.Findings {
		for _, axes := range f.Legs {
			byLeg[axes] = append(byLeg[axes], f)
		}
	}
	for _, leg := range r.Legs {
		ofLeg := verdictCase("dsh.legs", LegName(leg.Axes), leg.Verdict, leg.DurationMs, byLeg[leg.Axes])
		if leg.Verdict != report.Passed && !r.Compat.Decides(leg.DSH) {
			ofLeg.Failure, ofLeg.Error, ofLeg.Skipped = nil, nil, &problem{Message: "the host is outside the declared range, or was passed over"}
		}
		suite.add(ofLeg)
	}
	// Flakiness belongs to no one stage or attempt, and all of them may have passed.
	if r.Verdict == report.Flaky || r.Verdict != report.Passed && suite.Failures+suite.Errors == 0 {
		suite.add(verdictCase("dsh.run", "verdict", r.Verdict, 0, r.Findings))
	}
	return suite
}

func (s *testSuite) add(c testCase) {
	s.Cases = append(s.Cases, c)
	s.Tests++
	switch {
	case c.Failure != nil:
		s.Failures++
	case c.Error != nil:
		s.Errors++
	case c.Skipped != nil:
		s.Skipped++
	}
}

func propertiesOf(r *report.Report) []property {
	fields := present(
		field{"verdict", []string{string(r.Verdict)}},
		field{"runId", []string{r.RunID}},
		field{"subject", []string{subjectName(r)}},
	)
	var properties []property
	for _, f := range slices.Concat(fields, setting(r), relaxations(r), present(field{"note", caveats(r)})) {
		properties = append(properties, property{f.label, listed(f.values, len(f.values), Line)})
	}
	return properties
}

func stageCase(stage report.Stage, all []report.Finding) testCase {
	var findings []report.Finding
	for _, f := range all {
		if f.Stage == stage.ID {
			findings = append(findings, f)
		}
	}
	c := testCase{Name: Line(string(stage.ID)), ClassName: "dsh.lifecycle", Time: seconds(stage.DurationMs)}
	fault := &problem{Message: Line(stage.Summary), Type: Line(cmp.Or(string(stage.FailureKind), string(stage.Status))), Detail: describeAll(findings)}
	switch {
	case stage.Status == report.StatusPassed:
		c.Output = fault.Detail
		return c
	case stage.Status == report.StatusSkipped:
		c.Skipped, c.Output = &problem{Message: fault.Message}, fault.Detail
		return c
	case stage.Status == report.StatusFailed && stage.FailureKind.BlamesPlugin():
		c.Failure = fault
	default:
		c.Error = fault
	}
	if i := slices.IndexFunc(findings, func(f report.Finding) bool { return f.Severity == report.Error && f.File != "" }); i >= 0 {
		c.File, c.Line = Line(findings[i].File), findings[i].Line
	}
	return c
}

func verdictCase(class, name string, verdict report.Verdict, ms int64, findings []report.Finding) testCase {
	c := testCase{Name: Line(name), ClassName: class, Time: seconds(ms)}
	fault := &problem{Message: Line(verdictName(verdict)), Type: Line(string(verdict)), Detail: describeAll(findings)}
	switch verdict {
	case report.Passed:
		c.Output = fault.Detail
	case report.Failed, report.Flaky:
		c.Failure = fault
	default:
		c.Error = fault
	}
	return c
}

func describeAll(findings []report.Finding) string {
	return strings.Join(mapped(findings, func(f report.Finding) string {
		return Line(joinPresent(" ", string(f.Severity), string(f.Code), f.Position().String())) + "\n" + Describe(f)
	}), "\n\n")
}

// Describe gives a finding's cause, fix, legs and evidence as safe lines of plain text.
func Describe(f report.Finding) string {
	lines := Lines(f.Message)
	if f.Fix != "" {
		lines = append(lines, Lines("Fix: "+f.Fix)...)
	}
	for _, detail := range present(field{"Occurs on", legNames(f.Legs)}, field{"Evidence", f.Evidence}) {
		lines = append(lines, detail.label+": "+listed(detail.values, terminalListMost, Line))
	}
	return strings.Join(lines, "\n")
}

func seconds(ms int64) string { return fmt.Sprintf("%.3f", float64(ms)/1000) }
