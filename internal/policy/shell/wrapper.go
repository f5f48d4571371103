package shell

import (
	"slices"
	"strings"
)

// A wrapper describes a program that runs the command in its arguments.
// Options are named without their dashes, and lists are separated by spaces.
type wrapper struct {
	short    string // the letters that take a value, as getopt has them: "u:i::"
	long     string // the long options that take one, each with a final =
	operands int    // words between the options and the command
	assigns  bool   // NAME=value may come before the command
	permutes bool   // options may follow the operands
	joins    bool   // the command's words are joined and given to a shell
	script   string // options whose value is given to a shell
	inert    string // options with which nothing is run
	chdir    string // options whose value is the command's directory
	login    string // options that, with no command, start a shell; * for always
}

// wrapperOf is the table of wrappers.
func wrapperOf(program string) (w wrapper, ok bool) {
	switch program {
	case "builtin", "busybox", "toybox", "nohup", "setsid", "noglob", "nocorrect", "unbuffer", "chronic":
	case "command":
		w = wrapper{inert: "v V"}
	case "exec":
		w = wrapper{short: "a:"}
	case "eval":
		w = wrapper{joins: true}
	case "sudo":
		w = wrapper{
			short: "a:C:c:D:g:h:p:R:r:T:t:U:u:", assigns: true, chdir: "D chdir", login: "i s login shell",
			long: "auth-type= chdir= chroot= close-from= command-timeout= group= host= login login-class= " +
				"other-user= prompt= role= shell type= user=",
		}
	case "doas":
		w = wrapper{short: "a:C:u:", login: "s"}
	case "pkexec":
		w = wrapper{short: "u:", long: "user=", login: "*"}
	case "su", "runuser":
		w = wrapper{
			short:    "c:G:g:s:u:w:",
			long:     "command= group= session-command= shell= supp-group= user= whitelist-environment=",
			operands: 1,
			permutes: true,
			script:   "c command session-command",
			login:    "*",
		}
	case "env", "genv":
		w = wrapper{short: "a:C:P:S:u:", long: "argv0= chdir= split-string= unset=", assigns: true, chdir: "C chdir"}
	case "time", "gtime":
		w = wrapper{short: "f:o:", long: "format= output="}
	case "timeout", "gtimeout":
		w = wrapper{short: "k:s:", long: "kill-after= signal=", operands: 1}
	case "xargs", "gxargs":
		w = wrapper{
			short: "a:d:E:e::I:i::J:L:l::n:P:R:S:s:",
			long:  "arg-file= delimiter= max-args= max-chars= max-procs= process-slot-var= replace",
		}
	case "nice":
		w = wrapper{short: "n:", long: "adjustment="}
	case "ionice":
		w = wrapper{short: "c:n:", long: "class= classdata=", inert: "p P u pid pgid uid"}
	case "chrt", "taskset":
		w = wrapper{short: "D:P:T:", long: "sched-deadline= sched-period= sched-runtime=", operands: 1, inert: "p pid"}
	case "stdbuf":
		w = wrapper{short: "e:i:o:", long: "error= input= output="}
	case "caffeinate":
		w = wrapper{short: "t:w:"}
	case "strace":
		w = wrapper{short: "a:b:E:e:I:O:o:P:p:S:s:U:u:X:", long: "attach= env= output= user="}
	case "chroot":
		w = wrapper{long: "groups= userspec=", operands: 1, login: "*"}
	case "flock":
		w = wrapper{
			short:    "c:E:w:",
			long:     "command= conflict-exit-code= timeout= wait=",
			operands: 1,
			permutes: true,
			script:   "c command",
		}
	case "script":
		w = wrapper{
			short:    "B:c:E:I:m:O:o:T:",
			long:     "command=",
			operands: 1,
			permutes: true,
			script:   "c command",
			login:    "*",
		}
	case "watch":
		w = wrapper{short: "d::n:q:", long: "equexit= exec interval=", joins: true}
	case "ssh":
		w = wrapper{
			short: "B:b:c:D:E:e:F:I:i:J:L:l:m:O:o:P:p:Q:R:S:W:w:", operands: 1, permutes: true, joins: true,
			inert: "G Q V", login: "*",
		}
	default:
		return w, false
	}
	return w, true
}

// cut returns the wrapper's own options and the command after them. It is
// unsure where a hole might move the start of the command.
func (w wrapper) cut(args []string) (opts options, command []string, unsure bool) {
	operands, ended := w.operands, false
	i := 0
scan:
	for ; i < len(args); i++ {
		switch arg := args[i]; {
		case !ended && arg == "--":
			ended = true
		case !ended && strings.HasPrefix(arg, "-"):
			var used int
			opts, used = Syntax{w.short, w.long}.Append(opts, arg, args[i+1:])
			i += used
		case operands > 0:
			operands--
			unsure = unsure || !ended && arg != "" && !Known(arg[:1])
			ended = ended || !w.permutes
		case !w.assigns || !strings.Contains(arg, "="):
			break scan
		}
	}
	unsure = unsure || slices.ContainsFunc(args[:i], splits) ||
		slices.ContainsFunc(opts, func(o Option) bool { return !Known(o.Name) })
	return opts, args[i:], unsure
}
