package main

func Example() {
	main()
	// Output:
	// span "hook host:guard": pass
	// span "execute_tool shell": ran
	// span "hook host:guard": deny
	// span "execute_tool shell": blocked
	// span "hook host:guard": ask
	// span "execute_tool shell": needs_approval
	// map[gen_ai.execute_tool.duration:1 hooks.blocks:2 hooks.duration:3 hooks.runs:3]
}
