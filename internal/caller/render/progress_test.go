package render_test

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"
	"unicode/utf8"

	"github.com/org/dsh-testkit/internal/caller/render"
)

var eraseLines = regexp.MustCompile(`^\r\x1b\[(\d+)A\x1b\[J`)

// screen is a terminal that knows the one sequence that Progress uses.
type screen struct{ lines []string }

func (s *screen) Write(data []byte) (int, error) {
	written := string(data)
	if erase := eraseLines.FindStringSubmatch(written); erase != nil {
		n, _ := strconv.Atoi(erase[1])
		s.lines, written = s.lines[:len(s.lines)-n], written[len(erase[0]):]
	}
	for line := range strings.Lines(written) {
		s.lines = append(s.lines, line)
	}
	return len(data), nil
}

func (s *screen) shows(t *testing.T, pattern string) {
	t.Helper()
	if got := strings.Join(s.lines, ""); !regexp.MustCompile("^" + pattern + "$").MatchString(got) {
		t.Errorf("the screen shows %q, want %q", got, pattern)
	}
}

func TestProgress_PlainGivesALinePerStep(t *testing.T) {
	var out screen
	p := render.NewProgress(&out, render.Style{})
	p.Step("host 1.0.0", "installing the host")
	p.Done("host 1.0.0", "ready")
	p.Step("", "boot")
	p.Step("", "boot")
	p.Step("", "register")
	p.Done("", "")
	p.Close()
	p.Step("", "late")
	out.shows(t, "· host 1.0.0: installing the host\n· host 1.0.0: ready\n· boot\n· register\n")
}

func TestProgress_PlainBatchIsNoFloodAndNeverSilent(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var out screen
		p := render.NewProgress(&out, render.Style{})
		var legs sync.WaitGroup
		for i := range 1000 {
			legs.Go(func() {
				p.Step(strconv.Itoa(i), "boot")
				p.Step(strconv.Itoa(i), "register")
				p.Done(strconv.Itoa(i), "")
			})
		}
		legs.Wait()
		time.Sleep(time.Minute)
		p.Step("slow", "boot")
		out.shows(t, "(.*\n){20}· slow: boot\n")
	})
}

func TestProgress_LiveRedrawsAndLeavesOnlyOutcomes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var out screen
		p := render.NewProgress(&out, render.Style{Live: true})
		p.Step("a", "boot")
		time.Sleep(2 * time.Second)
		p.Step("b", "boot")
		p.Step("a", "register")
		time.Sleep(1050 * time.Millisecond)
		synctest.Wait()
		out.shows(t, ". a: register 3s\n. b: boot 1s\n")
		p.Done("b", "passed")
		out.shows(t, "· b: passed\n. a: register 3s\n")
		p.Close()
		time.Sleep(time.Second)
		out.shows(t, "· b: passed\n")
	})
}

func TestProgress_LiveFitsTheScreen(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var out screen
		p := render.NewProgress(&out, render.Style{Live: true, Width: 30})
		defer p.Close()
		for i := range 50 {
			p.Step(fmt.Sprint("leg ", i), strings.Repeat("long\n", 20))
		}
		out.shows(t, "(.*\n){10}  and 40 more\n")
		for _, line := range out.lines {
			if utf8.RuneCountInString(line) > 30 {
				t.Errorf("%q would wrap", line)
			}
		}
	})
}
