// Command edges sends the edge values from Go.
// tests/bindings/edges/__main__.py describes the input.
package main

import (
	"bytes"
	"context"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"math/big"
	"os"
	"strconv"
	"time"

	"libsrload.invalid/srload"
)

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

// In the narrowest type that holds it.
func integer(text string) any {
	number, _ := new(big.Int).SetString(text, 10)
	if number.IsInt64() {
		return number.Int64()
	}
	if number.IsUint64() {
		return number.Uint64()
	}
	return number
}

// As maps and slices.
func document(text []byte) (tree any, err error) {
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	err = decoder.Decode(&tree)
	return tree, err
}

func valueOf(kind, text string) any {
	count, _ := strconv.ParseInt(text, 10, 64)
	data, _ := hex.DecodeString(text[1:])
	switch kind {
	case "null":
		return nil
	case "absent":
		return srload.Absent{}
	case "bool":
		return count == 1
	case "int":
		return integer(text)
	case "double":
		return must(strconv.ParseFloat(text, 64))
	case "decimal":
		return srload.Decimal(text)
	case "date":
		return srload.DateOf(time.Unix(count*86400, 0).UTC())
	case "datetime":
		return srload.WallClock(time.UnixMicro(count).UTC())
	case "instant":
		return time.UnixMicro(count).In(time.FixedZone("neither the sink's nor UTC", -12600))
	case "text":
		return string(data)
	case "bytes":
		return data
	}
	return must(document(data))
}

func main() {
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	sink := must(srload.Open(ctx, srload.Options{
		"url": os.Args[1], "database": "srload_test", "table": os.Args[2], "timezone": os.Args[3],
	}))
	for {
		var id, place int
		var kind, text string
		if _, err := fmt.Scanln(&id, &place, &kind, &text); err != nil {
			break
		}
		row := make([]any, len(sink.Columns()))
		row[0], row[place+1] = id, valueOf(kind, text)
		var refusal *srload.Error
		if errors.As(sink.Append(ctx, row), &refusal) {
			fmt.Println(id, refusal.Column, refusal.Cause)
		}
	}
	must(0, sink.Close(ctx))
}
