package main

import (
	"os"
	"strconv"
)

var allocations [][]byte

func recurse(depth int) int {
	if depth == 0 {
		return 0
	}
	return recurse(depth-1) + 1
}

func allocate(size int) {
	block := make([]byte, size)
	for i := 0; i < size; i += 4096 {
		block[i] = 1
	}
	allocations = append(allocations, block)
}

func main() {
	switch os.Args[1] {
	case "grow":
		for {
			allocate(1 << 20)
		}
	case "huge":
		allocate(1 << 40)
	case "spin":
		for {
		}
	case "flood":
		for line := make([]byte, 1000); ; {
			os.Stdout.Write(line)
		}
	case "crash":
		allocations[0] = nil
	}
	os.Stdout.WriteString(strconv.Itoa(recurse(100000)) + "\n")
}
