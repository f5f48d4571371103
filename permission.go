package hooks

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/big"
	"path/filepath"
	"slices"

	"github.com/hooks/hooks/internal/loop/hostcode"
	"github.com/hooks/hooks/internal/policy"
	"github.com/hooks/hooks/internal/state/digest"
	"github.com/hooks/hooks/internal/state/limit"
)

// A PermissionConfig configures [BuiltinPermissions]. Deny beats ask, and ask
// beats allow, wherever a rule comes from. Whatever they allow, a call that may
// change the registry's own file is asked about.
type PermissionConfig struct {
	// Deny, Ask and Allow hold rules about a tool, as "shell(git push *)" is, or
	// about an effect, whichever tool has it: "@read(.env)", "@run(git push --force)".
	Deny, Ask, Allow []string
	// Rules holds those that have more to say.
	Rules []Rule

	// Packs names built-in sets of rules, as [Packs] lists them. "default" is all.
	Packs []string
	// Off holds the ids of rules to leave out, or the names of whole packs.
	Off []string
	// Except gives a pack's rule, by its id, further exceptions as in [Rule.Except].
	Except map[string][]string

	// Marks declares, by name, what conditions can remember of a session.
	Marks map[string]Mark

	// Default is for a call that no rule settles. If it is [VerdictNone] the
	// call is asked about where there is an Allow list, and else passed.
	Default Verdict

	// Undo is about the copies that are kept where the pack "files" is on.
	Undo UndoConfig
}

func (PermissionConfig) builtinID() string { return BuiltinPermissions }

func (host PermissionConfig) runner(r *Registry, e *entry, file PermissionConfig) (Runner, error) {
	if err := r.admitRules(e, &file); err != nil {
		return nil, err
	}
	if r.hasDefaults(e) {
		host.Packs = append(slices.Clip(host.Packs), "default")
	}
	unset := VerdictPass
	if host.Allow != nil || file.Allow != nil {
		unset = VerdictAsk
	}
	fallback := cmp.Or(file.Default, host.Default, unset)
	if fallback > VerdictDeny {
		return nil, errors.New(`"default" must be allow, ask, deny or pass`)
	}
	config := policy.Config{
		Deny:    slices.Concat(host.Deny, file.Deny),
		Ask:     slices.Concat(host.Ask, file.Ask),
		Allow:   slices.Concat(host.Allow, file.Allow),
		Packs:   slices.Concat(host.Packs, file.Packs),
		Off:     slices.Concat(host.Off, file.Off),
		Except:  map[string][]string{},
		Marks:   markSpecs(host.Marks, file.Marks),
		Default: fallback,
	}
	for _, except := range []map[string][]string{host.Except, file.Except} {
		for id, rules := range except {
			config.Except[id] = append(config.Except[id], rules...)
		}
	}
	for _, r := range slices.Concat(host.Rules, file.Rules) {
		config.Rules = append(config.Rules, r.spec())
	}
	config.Own = r.filesGuardedBy(e)
	config.Copies = r.copyDirs()
	policy, err := policy.NewPolicy(config)
	e.warnings = append(e.warnings, policy.Warnings()...)
	if err != nil {
		return nil, err
	}
	if e.copier, err = r.newCopier(policy, host.Undo, file.Undo); err != nil {
		return nil, err
	}
	return r.gate(e, policy), nil
}

// admitRules puts the rules of a file to the host's admission, if they need that,
// and takes out those that it skips.
func (r *Registry) admitRules(e *entry, file *PermissionConfig) error {
	if r.ruleAdmission == nil || e.vetted {
		return nil
	}
	var refusal error
	skips := func(one Rule) bool {
		name := cmp.Or(one.ID, one.If, one.Where)
		err := hostcode.Call(func() error { return r.ruleAdmission(rulesOf([]policy.Spec{one.spec()})[0]) })
		if errors.Is(err, SkipHook) {
			e.warnings = append(e.warnings,
				fmt.Errorf("the rule %s has no effect, as the host does not admit it: remove it", name))
			return true
		}
		if err != nil && refusal == nil {
			refusal = fmt.Errorf("the rule %s is not admitted: %w", name, err)
		}
		return false
	}
	admitted := func(action Verdict, list []string) []string {
		return slices.DeleteFunc(slices.Clone(list), func(text string) bool {
			return skips(Rule{Action: action, If: text})
		})
	}
	file.Deny = admitted(VerdictDeny, file.Deny)
	file.Ask = admitted(VerdictAsk, file.Ask)
	file.Allow = admitted(VerdictAllow, file.Allow)
	file.Rules = slices.DeleteFunc(slices.Clone(file.Rules), skips)
	return refusal
}

// filesGuardedBy returns the files that a permission gate asks about: the
// registry's own and that of its layer or, for the registry's own gate, of all.
func (r *Registry) filesGuardedBy(e *entry) (files []string) {
	if r.path != "" { // a registry opened on a copy stands in for the file in its directory
		files = slices.Compact([]string{r.path, filepath.Join(r.dir, filepath.Base(r.path))})
	}
	for _, l := range r.stack {
		if l.Name != "" && l.Path != "" && (l.Name == e.layer || e.layer == "") {
			files = append(files, l.Path)
		}
	}
	return files
}

// gate returns the runner that judges by a policy.
func (r *Registry) gate(e *entry, policy *policy.Policy) Runner {
	e.policy = policy
	return func(ctx context.Context, c *Context) error {
		if policy.Counts() && c.counter == nil {
			c.counter = r.newCounter()
		}
		v := e.judge(ctx, c, c.snap)
		if v.Err != nil {
			return v.Err
		}
		if v.Verdict != VerdictPass || v.Shadows != nil {
			c.decide(v.Verdict, v.Reason)
			c.answer.rule = v.Rule
			c.answer.grounds = v.Grounds
			c.answer.shadows = v.Shadows
		}
		return nil
	}
}

func (r *Registry) newCounter() *limit.Counter {
	return &limit.Counter{Table: &r.counts}
}

// judge returns the verdict of the gate e, which has a policy. It writes nothing.
func (e *entry) judge(ctx context.Context, c *Context, s *snapshot) policy.Judgement {
	call := e.sessionCall(ctx, c, s)
	call.Mask = e.view(s).lazyMask(c.Scope, c.tool.args)
	if e.policy.Counts() {
		c.counter.Forget(e.ID)
		counted := limit.Call{
			Gate:    e.ID,
			Session: c.SessionID,
			Digest:  digest.Of(c.tool.name, c.tool.source, digest.Canonical(c.tool.args)),
		}
		call.Count = func(l *limit.Limit, matches bool, amount *big.Rat) (bool, error) {
			counted.Matches, counted.Amount = matches, amount
			if amount != nil {
				counted.Label = s.label(c.SessionID)
			}
			return c.counter.Past(ctx, l, counted)
		}
	}
	v := e.policy.Judge(call)
	if e == s.copier && v.Verdict != VerdictDeny {
		c.endangers = e.copier.judge(call, &v)
	}
	return v
}

// gates returns the hooks that judge by rules and are on, from the top down.
func (s *snapshot) gates() []*entry {
	return slices.DeleteFunc(slices.Clone(s.entries), func(e *entry) bool {
		return e.builtin != BuiltinPermissions && e.builtin != approvalGuard.id || e.Disabled || e.dormant
	})
}
