package main

func Example() {
	main()
	// Output:
	// paused at {"command":"git push"}: this publishes commits; approving
	// pretended to run ls
	// blocked by host:guard: no sudo
	// pretended to run git push
}
