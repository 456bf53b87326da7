package page

import (
	"cmp"
	"encoding/json/v2"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/runtime"

	"github.com/org/dsh-testkit/internal/container/facts"
	"github.com/org/dsh-testkit/internal/shared/words"
)

const (
	maxConsoleBytes = 1 << 20
	maxConsoleLine  = 16 << 10
	maxExceptions   = 50
)

// console keeps the page's log and its uncaught errors.
type console struct {
	mu         sync.Mutex
	log        []byte
	dropped    int
	exceptions []exception
}

type exception struct {
	id int64
	facts.Thrown
}

func (c *console) handle(event any) {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch event := event.(type) {
	case *runtime.EventConsoleAPICalled:
		var words []string
		for _, arg := range event.Args {
			words = append(words, describe(arg))
		}
		c.write(string(event.Type), strings.Join(words, " "))
	case *log.EventEntryAdded:
		c.write(string(event.Entry.Level), strings.TrimSpace(event.Entry.Text+" "+event.Entry.URL))
	case *runtime.EventExceptionThrown:
		thrown := thrownFrom(event.ExceptionDetails)
		c.write("uncaught", strings.TrimSpace(thrown.Message+"\n"+thrown.Stack))
		repeated := slices.ContainsFunc(c.exceptions, func(e exception) bool { return e.Message == thrown.Message && e.Stack == thrown.Stack })
		if !repeated && len(c.exceptions) < maxExceptions {
			c.exceptions = append(c.exceptions, exception{event.ExceptionDetails.ExceptionID, thrown})
		}
	case *runtime.EventExceptionRevoked:
		// A rejected promise got its handler late.
		c.exceptions = slices.DeleteFunc(c.exceptions, func(e exception) bool { return e.id == event.ExceptionID })
	}
}

func (c *console) write(level, text string) {
	if len(c.log) >= maxConsoleBytes {
		c.dropped++
		return
	}
	c.log = fmt.Appendf(c.log, "[%s] %s\n", level, words.Cut(abridge(text), maxConsoleLine))
}

// takeLog returns the log since the last call.
func (c *console) takeLog() string {
	c.mu.Lock()
	defer c.mu.Unlock()
	text := string(c.log)
	if c.dropped > 0 {
		text += fmt.Sprintf("[%d more messages were dropped]\n", c.dropped)
	}
	c.log, c.dropped = nil, 0
	return text
}

// takeUncaught returns the errors since the last call.
func (c *console) takeUncaught() (uncaught []facts.Thrown) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, e := range c.exceptions {
		uncaught = append(uncaught, e.Thrown)
	}
	c.exceptions = nil
	return uncaught
}

func thrownFrom(details *runtime.ExceptionDetails) facts.Thrown {
	message, stack, found := strings.Cut(abridge(cmp.Or(describe(details.Exception), details.Text)), "\n    at ")
	if found {
		stack = "    at " + stack + "\n"
	}
	// A syntax error, and a thrown value that is no Error, have a place but no stack of their own.
	if details.URL != "" && !strings.Contains(stack, abridge(details.URL)) {
		stack += stackLine(details.URL, details.LineNumber)
	}
	return facts.Thrown{Message: words.Cut(message, maxStack), Stack: words.Cut(stack, maxStack)}
}

// stackLine writes a frame as V8 does, from the protocol's line number, which starts at 0.
func stackLine(url string, line int64) string {
	return fmt.Sprintf("    at %s:%d:1\n", abridge(url), line+1)
}

func describe(value *runtime.RemoteObject) string {
	if value == nil {
		return ""
	}
	var text string
	if json.Unmarshal(value.Value, &text) == nil && text != "" {
		return text
	}
	if value.Preview != nil && value.Subtype != runtime.RemoteObjectSubtypeError {
		var fields []string
		for _, field := range value.Preview.Properties {
			fields = append(fields, field.Name+": "+field.Value)
		}
		return "{" + strings.Join(fields, ", ") + "}"
	}
	return cmp.Or(value.Description, string(value.Value), string(value.Type))
}
