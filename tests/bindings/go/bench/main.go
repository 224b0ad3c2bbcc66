// The benchmark: the same structs through the binding, and through encoding/json with net/http.
package main

import (
	"bufio"
	"flag"
	"fmt"
	"io"
	"log"
	"os"
	"os/exec"
	"runtime"
	"runtime/pprof"
	"slices"
	"syscall"
	"time"
)

var (
	serverPath = flag.String("server", "", "the discarding server's program")
	rowCount   = flag.Int("rows", 5_000_000, "rows in each run")
	sliceSize  = flag.Int("slice", 1000, "rows in each call of AppendAll")
	repeats    = flag.Int("repeats", 5, "runs of each contender, in turn")
	profile    = flag.String("profile", "", "write a CPU profile to this file")
)

// must ends the program on an error. The server then ends with its input.
func must[T any](result T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return result
}

type server struct {
	process *exec.Cmd
	input   io.WriteCloser
	output  *bufio.Reader
	address string
}

func startServer() *server {
	s := &server{process: exec.Command(*serverPath)}
	s.process.Stderr = os.Stderr
	s.input = must(s.process.StdinPipe())
	s.output = bufio.NewReader(must(s.process.StdoutPipe()))
	must(0, s.process.Start())
	must(fmt.Fscanln(s.output, &s.address))
	return s
}

func (s *server) takeTotals() (rows, bytes, loads int) {
	must(fmt.Fprintln(s.input))
	must(fmt.Fscanf(s.output, "%d rows %d bytes %d loads\n", &rows, &bytes, &loads))
	return rows, bytes, loads
}

func (s *server) stop() {
	must(0, s.input.Close())
	must(0, s.process.Wait())
}

// cpuSeconds counts the library's threads and the garbage collector too.
func cpuSeconds() float64 {
	var usage syscall.Rusage
	must(0, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano()).Seconds()
}

type runs struct {
	seconds, cpuSeconds []float64
	bytes, loads        int
}

func (r *runs) add(s *server, c contender, work [][]edit) {
	runtime.GC()
	start, cpuAtStart := time.Now(), cpuSeconds()
	must(0, c.load(s.address, work))
	r.seconds = append(r.seconds, time.Since(start).Seconds())
	r.cpuSeconds = append(r.cpuSeconds, cpuSeconds()-cpuAtStart)

	var rows int
	if rows, r.bytes, r.loads = s.takeTotals(); rows != *rowCount {
		log.Fatalf("%s: the server counted %d rows of %d", c.name, rows, *rowCount)
	}
}

func median(figures []float64) float64 {
	slices.Sort(figures)
	return figures[len(figures)/2]
}

// cut cycles through the edits until there are enough.
func cut(edits []edit) (work [][]edit) {
	for done := 0; done < *rowCount; {
		rest := edits[done%len(edits):]
		size := min(*sliceSize, len(rest), *rowCount-done)
		work = append(work, rest[:size])
		done += size
	}
	return work
}

func report(results []runs) {
	millions := float64(*rowCount) / 1e6
	fmt.Println("| Contender | Million rows/s | CPU s per million | Times the first | By CPU | " +
		"Bytes a row | Loads |\n|---|---|---|---|---|---|---|")
	for i, r := range results {
		seconds, cpu := median(r.seconds), median(r.cpuSeconds)
		fmt.Printf("| %s | %.2f | %.2f | %.2f | %.2f | %d | %d |\n", contenders[i].name,
			millions/seconds, cpu/millions, median(results[0].seconds)/seconds,
			median(results[0].cpuSeconds)/cpu, r.bytes / *rowCount, r.loads)
	}
}

func main() {
	flag.Parse()
	if min(*rowCount, *sliceSize, *repeats) < 1 {
		log.Fatal("-rows, -slice and -repeats must be at least 1")
	}
	s := startServer()
	defer s.stop()
	work := cut(generateEdits())
	if *profile != "" {
		must(0, pprof.StartCPUProfile(must(os.Create(*profile))))
		defer pprof.StopCPUProfile()
	}
	results := make([]runs, len(contenders))
	for range *repeats {
		for i, c := range contenders {
			results[i].add(s, c, work)
		}
	}
	report(results)
}
