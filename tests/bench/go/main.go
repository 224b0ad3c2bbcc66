// The benchmark's Go contenders: `bench-go HOST:PORT TABLE ROWS.jsonl`. For each line "CONTENDER
// ROWS" of its input it sends that many rows, and prints the seconds and the CPU seconds it took.
package main

import (
	"bufio"
	"fmt"
	"log"
	"os"
	"runtime"
	"syscall"
	"time"
)

// target is where the rows go, in the database bench.
type target struct{ address, table string }

// contender loads this many rows, from its first connection to its last reply.
type contender func(to target, count int) error

// table reads a file of sample rows, and returns the contenders that send them.
type table func(path string) map[string]contender

// The generated code fills this.
var tables = map[string]table{}

func tableOf[Row any](usualCSV, tunedCSV func([]byte, *Row) []byte) table {
	return func(path string) map[string]contender {
		sample := readSample[Row](path)
		return map[string]contender{
			"go-append-all": withSink(sample, appendAll),
			"go-append":     withSink(sample, appendEach),
			"go-strconv":    byHand(sample, usualCSV),
			"go-tuned":      byHand(sample, tunedCSV),
		}
	}
}

// cycle passes the sample to add again and again, until that has had count rows.
func cycle[Row any](sample []Row, count int, add func([]Row) error) (err error) {
	for ; count > 0 && err == nil; count -= len(sample) {
		err = add(sample[:min(count, len(sample))])
	}
	return err
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

// cpuTime counts the library's threads and the garbage collector too.
func cpuTime() time.Duration {
	var usage syscall.Rusage
	check(syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

func main() {
	if len(os.Args) != 4 || tables[os.Args[2]] == nil {
		log.Fatal("usage: bench-go HOST:PORT wiki|orders|wide|logs ROWS.jsonl")
	}
	to := target{os.Args[1], os.Args[2]}
	contenders := tables[to.table](os.Args[3])
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		var name string
		var count int
		if _, err := fmt.Sscan(lines.Text(), &name, &count); err != nil || contenders[name] == nil {
			log.Fatalf("%q is not a contender and a number of rows", lines.Text())
		}
		runtime.GC()
		start, cpuAtStart := time.Now(), cpuTime()
		check(contenders[name](to, count))
		fmt.Printf("%.6f %.6f\n", time.Since(start).Seconds(), (cpuTime() - cpuAtStart).Seconds())
	}
}
