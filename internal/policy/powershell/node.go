package powershell

// A node is a statement or an expression. The tree keeps what decides which commands
// run and with which arguments, and drops the rest.
type node interface{ isNode() }

type (
	// A literal is a string with nothing to expand, or a number.
	literal struct {
		text string
		bare bool // it has no quotes
	}
	// A template is a string with variables or subexpressions in it.
	template struct {
		parts []node
		bare  bool
	}
	// A variable is named in lower case, unless it is one of the environment.
	variable struct {
		name  string
		splat bool // it is written @name
	}
	// A typeName is named by its last part, in lower case: file for [System.IO.File].
	typeName struct {
		name string
		args []node // of an attribute
	}
	list  struct{ items []node }
	table struct{ keys, values []node }
	// A group is statements in (), $() or @().
	group struct{ body []node }
	// A block is a script, a script block or the body of a function.
	block struct {
		params []formal
		body   []node
		text   string
	}
	// An access is an expression with the members and indexes that follow it.
	access struct {
		of    node
		steps []step
		span
	}
	unary struct {
		operator string
		of       node
	}
	cast struct {
		to *typeName
		of node
		span
	}
	// A chain is operands with operators of one precedence between them.
	chain struct {
		operands  []node
		operators []string
		span      // only where one of them is -as
	}
	assignment struct {
		target, value node
		operator      string
		span
	}
	pipeline struct{ stages []stage }
	command  struct {
		operator string // & or . or none
		name     node
		args     []node
	}
	// A parameter is an argument such as -Name or -Name:value.
	parameter struct {
		name  string
		value node
		colon bool // else a value is a word of its own that follows with no space, as in -Path.\a
	}
	// A choice runs at most one of its branches: an if, a catch, or the right side of &&.
	choice struct {
		conditions []node // one for each branch but an else; nil where none is written
		branches   [][]node
	}
	loop struct {
		item *variable // takes each value of over
		over node
		body []node
	}
	function struct {
		name string // empty for a method of a class
		body *block
	}
	// A jump is a return, an exit or the like.
	jump struct {
		keyword string
		value   node
	}
)

// A span is where a node stands in its script.
type span struct {
	source string
	line   int // from 1
}

// A formal is a parameter that a block declares.
type formal struct {
	name       string
	isSwitch   bool
	attributes []node
	preset     node // its default
}

// A step is .name, ::name or [index], perhaps with the arguments of a call.
type step struct {
	name           node
	static, called bool
	index          bool
	args           []node
}

// A stage is one part of a pipeline.
type stage struct {
	node
	redirects []redirect
	span
}

type redirect struct {
	target  node
	appends bool
	output  bool // it takes the stage's output, and not only its errors or warnings
}

func (*literal) isNode()    {}
func (*template) isNode()   {}
func (*variable) isNode()   {}
func (*typeName) isNode()   {}
func (*list) isNode()       {}
func (*table) isNode()      {}
func (*group) isNode()      {}
func (*block) isNode()      {}
func (*access) isNode()     {}
func (*unary) isNode()      {}
func (*cast) isNode()       {}
func (*chain) isNode()      {}
func (*assignment) isNode() {}
func (*pipeline) isNode()   {}
func (*command) isNode()    {}
func (*parameter) isNode()  {}
func (*choice) isNode()     {}
func (*loop) isNode()       {}
func (*function) isNode()   {}
func (*jump) isNode()       {}
