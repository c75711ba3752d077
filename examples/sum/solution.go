// Reads a count and that many integers, and prints their sum.
package main

import "fmt"

func main() {
	var count, value, sum int64
	fmt.Scan(&count)
	for ; count > 0; count-- {
		fmt.Scan(&value)
		sum += value
	}
	fmt.Println(sum)
}
