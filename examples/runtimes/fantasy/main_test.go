package main

func Example() {
	main()
	// Output:
	// pretended to run ls
	// blocked by host:guard: no sudo
	// blocked by host:guard: approval is needed: this publishes commits
}
