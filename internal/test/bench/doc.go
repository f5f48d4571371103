// Package bench holds the benchmarks behind "make bench". Each figure is a
// ratio of two of them from one run; the program in table does the division.
package bench
