package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"time"

	"libsrload.invalid/srload"
)

// A contender loads all the slices, from its first connection to its last reply.
type contender struct {
	name string
	load func(address string, slices [][]edit) error
}

// The first is the baseline.
var contenders = []contender{
	{"encoding/json", loadByHand},
	{"AppendAll", withSink(func(ctx context.Context, sink *srload.Sink, edits []edit) error {
		_, err := sink.AppendAll(ctx, edits)
		return err
	})},
	{"Append", withSink(func(ctx context.Context, sink *srload.Sink, edits []edit) (err error) {
		for i := 0; i < len(edits) && err == nil; i++ {
			err = sink.Append(ctx, &edits[i])
		}
		return err
	})},
}

func withSink(add func(context.Context, *srload.Sink, []edit) error) func(string, [][]edit) error {
	return func(address string, slices [][]edit) error {
		ctx := context.Background()
		options := srload.Options{"url": address, "database": "wiki", "table": "edits"}
		sink, err := srload.Open(ctx, options)
		if err != nil {
			return err
		}
		for i := 0; i < len(slices) && err == nil; i++ {
			err = add(ctx, sink, slices[i])
		}
		return errors.Join(err, sink.Close(ctx))
	}
}

const bodyBytes = 32 << 20 // As the sink's batches.

// loadByHand fills one body while another goroutine sends the other. It checks no value.
func loadByHand(address string, slices [][]edit) error {
	empty, full := make(chan *bytes.Buffer, 2), make(chan *bytes.Buffer)
	for range cap(empty) {
		empty <- bytes.NewBuffer(make([]byte, 0, bodyBytes+1<<20))
	}
	sent := make(chan error)
	go func() {
		var err error
		for body := range full {
			err = errors.Join(err, put(address, body.Bytes()))
			body.Reset()
			empty <- body
		}
		sent <- err
	}()
	err := fill(slices, empty, full)
	close(full)
	return errors.Join(err, <-sent)
}

func fill(slices [][]edit, empty <-chan *bytes.Buffer, full chan<- *bytes.Buffer) error {
	body := <-empty
	// One that is reused, with the time in the server's form, is quicker than time.Time's method.
	var row struct {
		Time string `json:"event_time"`
		details
	}
	encoder := newEncoder(body)
	for _, edits := range slices {
		for i := range edits {
			if body.Len() >= bodyBytes {
				full <- body
				body = <-empty
				encoder = newEncoder(body)
			}
			row.Time, row.details = edits[i].Time.Format(time.DateTime), edits[i].details
			if err := encoder.Encode(&row); err != nil {
				return err
			}
		}
	}
	full <- body
	return nil
}

func newEncoder(body *bytes.Buffer) *json.Encoder {
	encoder := json.NewEncoder(body)
	encoder.SetEscapeHTML(false)
	return encoder
}

var client = http.Client{
	Transport: &http.Transport{ExpectContinueTimeout: time.Second},
	Timeout:   time.Minute,
	// A redirected request has no version, and so would not wait for the BE's 100 Continue.
	CheckRedirect: func(next *http.Request, _ []*http.Request) error {
		next.ProtoMajor, next.ProtoMinor = 1, 1
		return nil
	},
}

func put(address string, body []byte) error {
	url := "http://" + address + "/api/wiki/edits/_stream_load"
	request, err := http.NewRequest(http.MethodPut, url, bytes.NewReader(body))
	if err != nil {
		return err
	}
	request.SetBasicAuth("root", "")
	request.Header.Set("Expect", "100-continue")
	request.Header["format"] = []string{"json"}
	response, err := client.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	var reply struct{ Status, Message string }
	if err := json.NewDecoder(response.Body).Decode(&reply); err != nil {
		return err
	}
	if reply.Status != "Success" {
		return fmt.Errorf("the load ended in %s: %s", reply.Status, reply.Message)
	}
	return nil
}
