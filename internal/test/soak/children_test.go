//go:build soak && unix

package soak

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/hooks/hooks"
)

const roleVariable = "SOAK_ROLE"

func TestMain(m *testing.M) {
	switch role := os.Getenv(roleVariable); role {
	case "", "disk":
		m.Run()
	case "editor":
		if err := edit(os.Args[1]); err != nil {
			fmt.Fprintln(os.Stderr, err)
			os.Exit(1)
		}
	case "late": // the child through which a gate denies after it has exited
		time.Sleep(300 * time.Millisecond)
		fmt.Println(`{"decision":"deny"}`)
	default:
		serveStdin(role)
	}
}

// The arguments of a call. Each call has a number of its own.
type arguments struct {
	Target    string `json:"target,omitempty"` // of a call that has a session
	Call      int    `json:"call"`
	Rewritten bool   `json:"rewritten"`
}

type event struct {
	ID      json.RawMessage
	Payload struct{ Args arguments }
}

type fate int

const (
	pass fate = iota
	deny
	crash
	garbage
	hang
)

// draw picks what a gate does with a call. One in hangs is never answered.
func draw(hangs int) fate {
	if rand.N(hangs) == 0 {
		return hang
	}
	if f := fate(rand.N(50)); f < hang {
		return f
	}
	return pass
}

// receipt names the file by which a gate outside the host tells the tool that
// it passed these arguments, without relying on the library.
func receipt(dir string, args arguments) string {
	return filepath.Join(dir, "receipts", fmt.Sprint(args.Call, args.Rewritten))
}

// judge returns the gate's answer to an event, or else the fate that it is to act out.
func judge(dir string, e event) (answer string, f fate) {
	id := ""
	if e.ID != nil {
		id = `"id":` + string(e.ID) + ","
	}
	switch f = draw(400); f {
	case pass:
		if os.WriteFile(receipt(dir, e.Payload.Args), nil, 0o600) != nil {
			return "", crash
		}
		return "{" + id + `"decision":"pass"}` + "\n", f
	case deny:
		return "{" + id + `"decision":"deny"}` + "\n", f
	case garbage:
		return "{" + id + []string{`"decision":"pa`, `"decision":"maybe"}`, `"allow":false}`, "\x00\xff"}[rand.N(4)] + "\n", f
	}
	return "", f
}

func serveStdin(role string) {
	die := func() { _ = syscall.Kill(os.Getpid(), syscall.SIGKILL) }
	if role == "worker" {
		time.AfterFunc(rand.N(time.Second), die) // whether idle or in a call
	}
	for in := json.NewDecoder(os.Stdin); ; {
		var line json.RawMessage
		var e event
		if err := in.Decode(&line); errors.Is(err, io.EOF) {
			return
		} else if err != nil || json.Unmarshal(line, &e) != nil {
			os.Exit(1)
		}
		answer, f := judge(".", e)
		switch {
		case f == deny && role == "worker" && rand.N(2) == 0:
			fmt.Println([]string{string(line), `{"msg":"checking","id":` + string(e.ID) + "}"}[rand.N(2)])
			time.Sleep(10 * time.Millisecond)
		case f == deny && role != "worker" && rand.N(2) == 0:
			late := exec.Command(os.Args[0])
			late.Env, late.Stdout = append(os.Environ(), roleVariable+"=late"), os.Stdout
			if late.Start() == nil {
				return
			}
		case f == hang:
			time.Sleep(time.Minute)
			os.Exit(1)
		case f == crash && rand.N(2) == 0:
			die()
			fallthrough
		case f == crash:
			os.Exit(1)
		}
		fmt.Print(answer)
	}
}

func serveHTTP(dir string) http.HandlerFunc {
	return func(w http.ResponseWriter, req *http.Request) {
		var e event
		if body, err := io.ReadAll(req.Body); err != nil || json.Unmarshal(body, &e) != nil {
			panic(http.ErrAbortHandler)
		}
		answer, f := judge(dir, e)
		switch {
		case f == hang:
			<-req.Context().Done()
		case f == crash && rand.N(2) == 0:
			panic(http.ErrAbortHandler)
		case f == crash:
			w.WriteHeader(http.StatusInternalServerError)
		}
		_, _ = io.WriteString(w, answer)
	}
}

// edit changes hooks.json until its stdin ends, as the library does and as a
// careless editor does, and prints how often. It never removes a gate.
func edit(path string) error {
	r, err := hooks.Open(path)
	if err != nil {
		return err
	}
	defer r.Close()
	done := make(chan struct{})
	go func() {
		_, _ = io.Copy(io.Discard, os.Stdin)
		close(done)
	}()
	for n := 0; ; n++ {
		select {
		case <-done:
			fmt.Print(n)
			return nil
		case <-time.After(50 * time.Millisecond):
		}
		switch n % 5 {
		case 0:
			_, err = r.Register(hooks.Hook{Name: "passing", Kind: hooks.KindPreTool})
		case 1:
			err = r.Adjust(hooks.AnyRevision, hooks.Adjustment{ID: "user:" + routes[1+rand.N(len(routes)-1)], Order: new(1 + rand.N(50))})
		case 2:
			err = r.Remove("user:passing")
		case 3:
			err = rewriteSlowly(path)
		case 4:
			err = r.Replace(func(h hooks.Hook) bool { return h.ID == reboundID }, rebound(n/5%2 == 0))
		}
		if err != nil {
			return err
		}
	}
}

const reboundID = "user:rebound"

// rebound is the entry of a gate that is by turns a runner's and a command.
// Its name says which, and shows in the record of each run.
func rebound(command bool) hooks.Hook {
	h := hooks.Hook{ID: reboundID, Name: "runner", Kind: hooks.KindPreTool, Match: "rebound", Type: hooks.TypeRunner}
	if command {
		h.Name, h.Type, h.Command, h.Args, h.Timeout = "command", "", os.Args[0], []string{}, 2*time.Second
		h.Env = map[string]string{roleVariable: "cold", "GORACE": "atexit_sleep_ms=0"}
	}
	return h
}

// rewriteSlowly leaves the file empty, then cut short, then whole again.
func rewriteSlowly(path string) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	for _, n := range []int{0, rand.N(len(data)), len(data)} {
		err = errors.Join(err, os.WriteFile(path, data[:n], 0o600))
		time.Sleep(25 * time.Millisecond)
	}
	return err
}
