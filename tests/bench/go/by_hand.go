package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"time"
)

const bodyBytes = 16 << 20

// byHand is the peer. It fills one body while another goroutine sends the other, and neither
// checks nor escapes a value.
func byHand[Row any](sample []Row, appendCSV func([]byte, *Row) []byte) contender {
	return func(to target, count int) error {
		empty, full, sent := make(chan []byte, 2), make(chan []byte), make(chan error)
		for range cap(empty) {
			empty <- make([]byte, 0, bodyBytes+1<<20)
		}
		go func() {
			var err error
			for body := range full {
				err = errors.Join(err, put(to, body))
				empty <- body[:0]
			}
			sent <- err
		}()

		body := <-empty
		err := cycle(sample, count, func(rows []Row) error {
			for i := range rows {
				if len(body) >= bodyBytes {
					full <- body
					body = <-empty
				}
				body = appendCSV(body, &rows[i])
			}
			return nil
		})
		full <- body
		close(full)
		return errors.Join(err, <-sent)
	}
}

// The usual loop writes its times with these.

func formatDate(out []byte, t time.Time) []byte {
	return t.AppendFormat(out, time.DateOnly)
}

func formatDateTime(out []byte, t time.Time) []byte {
	return t.AppendFormat(out, time.DateTime+".999999")
}

// The tuned loop writes them by hand, which is much faster.

func appendDate(out []byte, t time.Time) []byte {
	year, month, day := t.Date()
	out = appendTwoDigits(appendTwoDigits(out, year/100), year%100)
	out = appendTwoDigits(append(out, '-'), int(month))
	return appendTwoDigits(append(out, '-'), day)
}

func appendDateTime(out []byte, t time.Time) []byte {
	hour, minute, second := t.Clock()
	out = appendTwoDigits(append(appendDate(out, t), ' '), hour)
	out = appendTwoDigits(append(out, ':'), minute)
	out = appendTwoDigits(append(out, ':'), second)
	if micros := t.Nanosecond() / 1000; micros != 0 {
		out = appendTwoDigits(append(out, '.'), micros/10000)
		out = appendTwoDigits(appendTwoDigits(out, micros/100%100), micros%100)
	}
	return out
}

func appendTwoDigits(out []byte, number int) []byte {
	return append(out, byte('0'+number/10), byte('0'+number%10))
}

var client = http.Client{
	Transport: &http.Transport{ExpectContinueTimeout: time.Second},
	Timeout:   time.Minute,
	// A redirected request has no version, and so would not wait for the BE's 100 Continue.
	CheckRedirect: func(next *http.Request, _ []*http.Request) error {
		next.ProtoMajor, next.ProtoMinor = 1, 1
		next.SetBasicAuth("root", "")
		return nil
	},
}

func put(to target, body []byte) error {
	url := "http://" + to.address + "/api/bench/" + to.table + "/_stream_load"
	request, err := http.NewRequest(http.MethodPut, url, bytes.NewReader(body))
	if err != nil {
		return err
	}
	request.SetBasicAuth("root", "")
	request.Header.Set("Expect", "100-continue")
	request.Header["format"] = []string{"csv"}
	request.Header["label"] = []string{fmt.Sprint("go-", time.Now().UnixNano())}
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
