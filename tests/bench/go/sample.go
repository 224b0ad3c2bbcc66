package main

import (
	"bytes"
	"encoding/json"
	"log"
	"os"
	"reflect"
	"strings"
	"time"
)

// readSample reads JSON Lines into structs, whose srload tags name the members.
func readSample[Row any](path string) (sample []Row) {
	file, err := os.ReadFile(path)
	check(err)
	texts := packer{headers: make([]string, 0, len(file)/16)}
	texts.bytes.Grow(len(file))
	fields := reflect.VisibleFields(reflect.TypeFor[Row]())
	for lines := json.NewDecoder(bytes.NewReader(file)); lines.More(); {
		var members map[string]json.RawMessage
		var row Row
		check(lines.Decode(&members))
		for i, field := range fields {
			name, _, _ := strings.Cut(field.Tag.Get("srload"), ",")
			value := reflect.ValueOf(&row).Elem().Field(i)
			check(readValue(members[name], value.Addr().Interface()))
			texts.pack(value)
		}
		sample = append(sample, row)
	}
	if len(sample) == 0 {
		log.Fatalf("%s has no rows", path)
	}
	return sample
}

func readValue(text json.RawMessage, out any) (err error) {
	moment, isTime := out.(*time.Time)
	if !isTime {
		return json.Unmarshal(text, out)
	}
	layout, unquoted := time.DateTime, strings.Trim(string(text), `"`)
	if len(unquoted) == len(time.DateOnly) {
		layout = time.DateOnly
	}
	*moment, err = time.Parse(layout, unquoted)
	return err
}

// packer moves strings next to each other. Scattered among the decoder's garbage, each would be a
// cache miss, and every contender would spend much of its time waiting for memory.
type packer struct {
	bytes   strings.Builder
	headers []string
}

func (p *packer) pack(field reflect.Value) {
	text := reflect.Indirect(field)
	if text.Kind() != reflect.String {
		return
	}
	start := p.bytes.Len()
	p.bytes.WriteString(text.String())
	text.SetString(p.bytes.String()[start:])
	if field.Kind() == reflect.Pointer {
		p.headers = append(p.headers, text.String())
		field.Set(reflect.ValueOf(&p.headers[len(p.headers)-1]))
	}
}
