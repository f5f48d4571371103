package testsh

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"mvdan.cc/sh/v3/interp"
)

var errUsage = errors.New("testsh does not play this use of it")

// utilities has each in only the forms that the tests use.
var utilities = map[string]func(hc interp.HandlerContext, args []string) error{
	"cat": func(hc interp.HandlerContext, args []string) error {
		in := hc.Stdin
		if len(args) > 1 {
			return errUsage
		} else if len(args) == 1 {
			f, err := os.Open(resolve(hc, args[0]))
			if err != nil {
				return err
			}
			defer f.Close()
			in = f
		}
		_, err := io.Copy(hc.Stdout, in)
		return err
	},
	"env": func(hc interp.HandlerContext, args []string) error {
		pairs := environ(hc.Env)
		program := slices.IndexFunc(args, func(arg string) bool { return !strings.Contains(arg, "=") })
		if program < 0 {
			_, err := fmt.Fprintln(hc.Stdout, strings.Join(append(pairs, args...), "\n"))
			return err
		}
		cmd := exec.Command(args[program], args[program+1:]...)
		cmd.Dir = hc.Dir
		cmd.Env = append(pairs, args[:program]...)
		cmd.Stdin = hc.Stdin
		cmd.Stdout = hc.Stdout
		cmd.Stderr = hc.Stderr
		return cmd.Run()
	},
	"grep": func(hc interp.HandlerContext, args []string) error {
		if len(args) != 2 || args[0] != "-q" {
			return errUsage
		}
		data, err := io.ReadAll(hc.Stdin)
		if err == nil && !bytes.Contains(data, []byte(args[1])) {
			return interp.ExitStatus(1)
		}
		return err
	},
	"head": func(hc interp.HandlerContext, args []string) error {
		if slices.Equal(args, []string{"-n", "1"}) {
			line, _ := bufio.NewReader(hc.Stdin).ReadBytes('\n') // at the end of the input it is empty
			_, err := hc.Stdout.Write(line)
			return err
		}
		if len(args) != 3 || args[0] != "-c" {
			return errUsage
		}
		left, err := strconv.Atoi(args[1])
		if err == nil && args[2] != "/dev/zero" {
			data, err := os.ReadFile(resolve(hc, args[2]))
			_, failed := hc.Stdout.Write(data[:min(left, len(data))])
			return errors.Join(err, failed)
		}
		for zeros := make([]byte, 1<<20); left > 0 && err == nil; left -= len(zeros) {
			_, err = hc.Stdout.Write(zeros[:min(left, len(zeros))])
		}
		return err
	},
	"printenv": unary(func(hc interp.HandlerContext, name string) error {
		_, err := fmt.Fprintln(hc.Stdout, hc.Env.Get(name))
		return err
	}),
	"seq": unary(func(hc interp.HandlerContext, last string) error {
		n, err := strconv.Atoi(last)
		out := bufio.NewWriter(hc.Stdout)
		for i := range n {
			fmt.Fprintln(out, i+1)
		}
		return errors.Join(err, out.Flush())
	}),
	"sleep": unary(func(_ interp.HandlerContext, seconds string) error {
		d, err := time.ParseDuration(seconds + "s")
		time.Sleep(d)
		return err
	}),
	"touch": unary(func(hc interp.HandlerContext, name string) error {
		f, err := os.OpenFile(resolve(hc, name), os.O_CREATE|os.O_WRONLY, 0o600)
		if err != nil {
			return err
		}
		return f.Close()
	}),
	"wc": unary(func(hc interp.HandlerContext, flag string) error {
		data, err := io.ReadAll(hc.Stdin)
		n, known := map[string]int{"-c": len(data), "-l": bytes.Count(data, []byte("\n"))}[flag]
		if !known {
			return errUsage
		}
		fmt.Fprintln(hc.Stdout, n)
		return err
	}),
}

func unary(run func(hc interp.HandlerContext, arg string) error) func(interp.HandlerContext, []string) error {
	return func(hc interp.HandlerContext, args []string) error {
		if len(args) != 1 {
			return errUsage
		}
		return run(hc, args[0])
	}
}

func resolve(hc interp.HandlerContext, name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(hc.Dir, name)
}
