package main

func Example() {
	main()
	// Output:
	// client: {"command":"ls"} -> pretended to run ls
	// client: {"command":"sudo reboot"} -> blocked by host:guard: no sudo
	// client: {"command":"git push"} -> blocked by host:guard: approval is needed: this publishes commits
	// server: {"command":"ls"} -> pretended to run ls
	// server: {"command":"sudo reboot"} -> blocked by host:guard: no sudo
	// server: {"command":"git push"} -> blocked by host:guard: approval is needed: this publishes commits
}
