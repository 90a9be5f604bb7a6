package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
)

const jsonType = "application/json"

// A caller makes requests under one URL with one token, over connections that it keeps.
type caller struct {
	base, token string
	client      *http.Client
}

func newCaller(base, token string) caller {
	transport := &http.Transport{MaxIdleConnsPerHost: writingClients, DisableCompression: true}
	return caller{base, token, &http.Client{Transport: transport}}
}

// under returns a caller for the URLs below a path.
func (c caller) under(path string) caller {
	c.base += path
	return c
}

func (c caller) get(path, accept string) error {
	return c.do(io.Discard, http.MethodGet, path, "", accept, "")
}

func (c caller) do(sink io.Writer, method, path, contentType, accept, body string) error {
	request, err := http.NewRequest(method, c.base+path, strings.NewReader(body))
	if err != nil {
		return err
	}
	for name, value := range map[string]string{"Content-Type": contentType, "Accept": accept} {
		if value != "" {
			request.Header.Set(name, value)
		}
	}
	if c.token != "" {
		request.Header.Set("Authorization", "Bearer "+c.token)
	}
	response, err := c.client.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode >= http.StatusMultipleChoices {
		problem, _ := io.ReadAll(io.LimitReader(response.Body, 500))
		return fmt.Errorf("%s: %s", response.Status, problem)
	}
	_, err = io.Copy(sink, response.Body)
	return err
}

// expect posts a request, and fails unless the answer holds a text: a job that finds nothing, or is
// refused with status 200, would time the wrong work.
func (c caller) expect(text, path, contentType, body string) error {
	var answer strings.Builder
	err := c.do(&answer, http.MethodPost, path, contentType, "application/json, text/event-stream", body)
	return cmp.Or(err, checkContains(answer.String(), text, 1))
}

// find gets a path, and fails unless the answer holds a text at least so many times.
func (c caller) find(text string, times int, path string) error {
	var answer strings.Builder
	err := c.do(&answer, http.MethodGet, path, "", "", "")
	return cmp.Or(err, checkContains(answer.String(), text, times))
}

func (c caller) findJob(name, text string, times int, path string) job {
	return job{name, func(int) error { return c.find(text, times, path) }}
}

func checkContains(answer, text string, times int) error {
	if count := strings.Count(answer, text); count < times {
		return fmt.Errorf("the answer has %q %d times, not %d: %.500s", text, count, times, answer)
	}
	return nil
}

// decode returns the JSON answer to a request.
func decode[T any](c caller, method, path, body string) (answer T, _ error) {
	var text bytes.Buffer
	if err := c.do(&text, method, path, jsonType, jsonType, body); err != nil {
		return answer, err
	}
	err := json.Unmarshal(text.Bytes(), &answer)
	return answer, err
}
