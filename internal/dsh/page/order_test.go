package page

import (
	"slices"
	"strings"
	"testing"
)

func TestOrder_ReopensAMenuForEachOptionAndClosesLast(t *testing.T) {
	order, isOpen := newOrder(), false
	var pressed []string
	for len(pressed) < 20 {
		onScreen := []control{{Key: "close", Closes: true}, {Key: "menu"}, {Key: "name", IsField: true}}
		if isOpen {
			onScreen = []control{{Key: "gold"}, {Key: "silver"}}
		}
		next, found := order.next(onScreen, func(control) bool { return true })
		if !found {
			break
		}
		pressed, isOpen = append(pressed, next.Key), next.Key == "menu"
	}
	if want := strings.Fields("name menu gold menu silver close"); !slices.Equal(pressed, want) || order.isIncomplete() {
		t.Errorf("pressed %q, want %q", pressed, want)
	}
}
