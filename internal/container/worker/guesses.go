package worker

import (
	"net/http"

	"github.com/org/dsh-testkit/internal/container/facts"
	"github.com/org/dsh-testkit/internal/shared/guess"
)

// guessesFor returns the uses to make of an offer, the most natural first.
func guessesFor(offer facts.Offer) (uses []facts.Use) {
	add := func(input any, freeText bool) {
		uses = append(uses, facts.Use{Kind: offer.Kind, Name: offer.Name, Origin: offer.Origin, Input: input, FreeText: freeText})
	}
	switch {
	case offer.Kind == facts.KindTool:
		calls, freeText := guess.Arguments(offer.Parameters)
		for _, arguments := range calls {
			add(arguments, freeText)
		}
	case offer.Kind == facts.KindCommand:
		if add("/"+offer.Name, offer.TakesInput); offer.TakesInput {
			add("/"+offer.Name+" "+guess.Word, true)
		}
	case offer.Upgrades:
		add("UPGRADE", true)
	case offer.Kind == facts.KindRoute: // the probe sees whether the handler looks at the request at all
		add(http.MethodGet, false)
		add(http.MethodPost, false)
	default:
		add(nil, offer.Kind == facts.KindRPC || offer.Kind == facts.KindProvider)
	}
	return uses
}
