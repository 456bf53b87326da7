package report

// NotRun starts the reason of an observer or check that had nothing to look at, as opposed to one that could not look.
const NotRun = "Not run: "

// Uncovered is the coverage of an observer or check that has not looked.
func Uncovered(mode string, limitations ...string) Coverage {
	reason := NotRun + "the lifecycle did not get that far."
	if mode == "off" {
		reason = NotRun + "the scenario switched it off."
	}
	return Coverage{Mode: mode, Limitations: append([]string{reason}, limitations...)}
}
