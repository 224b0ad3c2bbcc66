package main

import (
	"encoding/json"
	"log"
	"os"
	"reflect"
	"strings"
	"time"
)

// readSample reads JSON Lines into structs, whose srload tags name the members.
func readSample[Row any](path string) (sample []Row) {
	file, err := os.Open(path)
	check(err)
	defer file.Close()
	fields := reflect.VisibleFields(reflect.TypeFor[Row]())
	for lines := json.NewDecoder(file); lines.More(); {
		var members map[string]json.RawMessage
		var row Row
		check(lines.Decode(&members))
		for i, field := range fields {
			name, _, _ := strings.Cut(field.Tag.Get("srload"), ",")
			check(readValue(members[name], reflect.ValueOf(&row).Elem().Field(i).Addr().Interface()))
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
