// Example runs two replicas of a service on one database. A policy that is
// changed on one holds on the other, and for no other tenant.
//
//	go run ./example postgres://localhost/scratch
//
// It leaves the tables behind, with rows for the tenants whose names start with "example-".
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log"
	"os"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/contrib/postgres"
)

const (
	companyPolicy = `{"version": 1, "overrides": {"builtin:tool-permission-gate": {"config": {"deny": ` +
		`["wire_money"]}}}}`
	acmePolicy = `{"version": 1, "overrides": {"builtin:tool-permission-gate": {"config": {"deny": ["refund"]}}}}`
)

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: example DATABASE-URL")
	}
	if err := run(context.Background(), os.Args[1], os.Stdout); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, url string, out io.Writer) error {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	pool, err := pgxpool.New(ctx, url)
	if err != nil {
		return err
	}
	defer pool.Close()

	// Each would be a process of its own.
	first, err := postgres.Open(ctx, pool)
	if err != nil {
		return err
	}
	defer first.Close()
	second, err := postgres.Open(ctx, pool)
	if err != nil {
		return err
	}
	defer second.Close()

	if err := errors.Join(
		setPolicy(ctx, first.Tenant("example-company"), companyPolicy),
		setPolicy(ctx, first.Tenant("example-acme"), "{}"),
	); err != nil {
		return err
	}

	company := hooks.WithLayer("company", second.Tenant("example-company"))
	acme, err := hooks.OpenStore(second.Tenant("example-acme"), company)
	if err != nil {
		return err
	}
	defer acme.Close()
	globex, err := hooks.OpenStore(second.Tenant("example-globex"), company)
	if err != nil {
		return err
	}
	defer globex.Close()
	fmt.Fprintln(out, "acme, wire_money:", call(ctx, acme, "wire_money"))
	fmt.Fprintln(out, "acme, refund:", call(ctx, acme, "refund"))

	fmt.Fprintln(out, "another replica changes acme's policy")
	if err := setPolicy(ctx, first.Tenant("example-acme"), acmePolicy); err != nil {
		return err
	}
	for call(ctx, acme, "refund") == "ran" && ctx.Err() == nil {
		time.Sleep(time.Millisecond)
	}
	fmt.Fprintln(out, "acme, refund:", call(ctx, acme, "refund"))
	fmt.Fprintln(out, "globex, refund:", call(ctx, globex, "refund"))
	return ctx.Err()
}

// setPolicy replaces a whole policy. To change one hook, use a registry's methods.
func setPolicy(ctx context.Context, s hooks.Store, policy string) error {
	for {
		old, err := s.Get(ctx, "hooks.json")
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		if done, err := s.Swap(ctx, "hooks.json", old, []byte(policy)); done || err != nil {
			return err
		}
	}
}

// call returns what the model would be told.
func call(ctx context.Context, reg *hooks.Registry, tool string) string {
	res, err := hooks.DispatchTool(ctx, reg, hooks.ToolCall{Name: tool},
		func(context.Context, hooks.ToolCall) (string, error) { return "ran", nil })
	if err != nil {
		return err.Error()
	}
	return res.Value
}
