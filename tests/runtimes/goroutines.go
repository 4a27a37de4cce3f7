// SPDX-License-Identifier: MIT

// Goroutines that allocate, recover from faults and are preempted by signals. They spend 3 parts in
// heavy to 1 in light.
package main

import (
	"os"
	"runtime"
	"strconv"
	"time"
)

const turns = 1000000

var garbage [4][]byte

//go:noinline
func heavy() {
	for i := 0; i < 3*turns; i++ {
	}
}

//go:noinline
func light(nowhere *int) {
	for i := 0; i < turns; i++ {
	}
	*nowhere = 1
}

func round(worker int, recovered chan<- bool) {
	defer func() { recovered <- recover() != nil }()
	garbage[worker] = make([]byte, 1<<18)
	heavy()
	light(nil)
}

func main() {
	recovered, count := make(chan bool), 0
	for worker := range garbage {
		go func(worker int) {
			for i := 0; i < 4; i++ {
				round(worker, recovered)
			}
		}(worker)
	}
	time.Sleep(time.Millisecond)
	runtime.GC()
	for i := 0; i < 16; i++ {
		if <-recovered {
			count++
		}
	}
	os.Stdout.WriteString("recovered " + strconv.Itoa(count) + "\n")
}
