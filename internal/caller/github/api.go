package github

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	gh "github.com/google/go-github/v62/github"
)

const (
	requestTimeout = 30 * time.Second
	maxTries       = 4
	// maxTotalWait bounds all the pauses of one step. A spent hourly limit is reported, not waited for.
	maxTotalWait = 3 * time.Minute
	// rateLimitWait is the least that GitHub asks for when a refusal names no time.
	rateLimitWait = time.Minute
)

// api calls GitHub for the job's repository.
type api struct {
	owner, repo      string
	base             *url.URL
	token, userAgent string
	wait             func(context.Context, time.Duration) error
	waited           time.Duration
}

func (j *job) api() (*api, error) {
	base, err := url.Parse(strings.TrimSuffix(j.Getenv("GITHUB_API_URL"), "/") + "/")
	owner, repo, named := strings.Cut(j.Getenv("GITHUB_REPOSITORY"), "/")
	switch {
	case err != nil || base.Host == "":
		return nil, fmt.Errorf("GITHUB_API_URL is %q, which is no URL", j.Getenv("GITHUB_API_URL"))
	case !named:
		return nil, fmt.Errorf("GITHUB_REPOSITORY is %q, not owner/name", j.Getenv("GITHUB_REPOSITORY"))
	case j.input("token") == "":
		return nil, errors.New("the input token is empty")
	}
	return &api{owner: owner, repo: repo, base: base, token: j.input("token"), userAgent: "dsh-testkit/" + j.Version, wait: j.wait}, nil
}

// RoundTrip sends the token to the API's own origin only. go-github's WithAuthToken would send it along a redirect too.
func (a *api) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.URL.Scheme == a.base.Scheme && request.URL.Host == a.base.Host {
		request = request.Clone(request.Context())
		request.Header.Set("Authorization", "Bearer "+a.token)
	}
	return http.DefaultTransport.RoundTrip(request)
}

// call makes a request until it succeeds, is refused for good, or has used up its tries or the time to wait.
func (a *api) call(ctx context.Context, request func(context.Context, *gh.Client) (*gh.Response, error)) error {
	return a.callWithin(ctx, requestTimeout, request)
}

func (a *api) callWithin(ctx context.Context, timeout time.Duration, request func(context.Context, *gh.Client) (*gh.Response, error)) error {
	for try := 1; ; try++ {
		// A new client remembers no rate limit, so the waiting is decided here alone.
		client := gh.NewClient(&http.Client{Transport: a})
		client.BaseURL, client.UserAgent = a.base, a.userAgent
		tryCtx, cancel := context.WithTimeout(ctx, timeout)
		response, err := request(tryCtx, client)
		cancel()
		if err == nil {
			return nil
		}
		pause, transient := retryAfter(response, err, try)
		if !transient && response.StatusCode == http.StatusForbidden {
			return forbiddenError{err}
		}
		if !transient || ctx.Err() != nil {
			return err
		}
		if try == maxTries || pause > maxTotalWait-a.waited {
			return fmt.Errorf("gave up after try %d: %w", try, err)
		}
		a.waited += pause
		if err := a.wait(ctx, pause); err != nil {
			return err
		}
	}
}

// forbiddenError is a 403 that is no rate limit: the token lacks a permission.
type forbiddenError struct{ error }

// retryAfter goes by the response, since go-github v62 has typed errors for a rate limit's 403 but not for its 429.
func retryAfter(response *gh.Response, err error, try int) (pause time.Duration, transient bool) {
	backOff := time.Duration(1) << (try - 1)
	if response == nil || response.Response == nil {
		return backOff * time.Second, true
	}
	status := response.StatusCode
	if status != http.StatusForbidden && status != http.StatusTooManyRequests && status < http.StatusInternalServerError {
		return 0, false
	}
	if seconds, err := strconv.ParseUint(response.Header.Get("Retry-After"), 10, 31); err == nil {
		return time.Duration(seconds) * time.Second, true
	}
	if status >= http.StatusInternalServerError {
		return backOff * time.Second, true
	}
	reset, resetErr := strconv.ParseInt(response.Header.Get("X-Ratelimit-Reset"), 10, 64)
	if resetErr == nil && response.Header.Get("X-Ratelimit-Remaining") == "0" {
		return max(time.Until(time.Unix(reset+1, 0)), time.Second), true
	}
	return backOff * rateLimitWait, status == http.StatusTooManyRequests || strings.Contains(strings.ToLower(err.Error()), "rate limit")
}

func sleep(ctx context.Context, pause time.Duration) error {
	select {
	case <-time.After(pause):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
