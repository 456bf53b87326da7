package facts

// Routes are the answers to the scenario's requests, in order.
type Routes struct {
	// NoServer says that the profile has no web server.
	NoServer  bool
	Exchanges []Exchange
	Evidence  string
}

// Exchange is one request and its answer, without secrets.
type Exchange struct {
	// Request is the method and the path.
	Request string
	// Status is 0 when no answer came. Error is why, or why the answer did not end.
	Status int
	Error  string
	// IsHostPage says that the host's own page answered, as it does for a path that no route has.
	IsJSON, IsHostPage, Truncated bool
	BodyStart                     string
	Values                        []JSONValue
}

// JSONValue is what an answer holds at a path that the scenario names.
type JSONValue struct {
	Path string
	// Equal was found before the two were redacted.
	Found, Equal bool
	Want, Got    any
}
