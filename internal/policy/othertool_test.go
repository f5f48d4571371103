package policy

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hooks/hooks/internal/tool"
	"github.com/hooks/hooks/internal/verdict"
)

// toolCall reads a tool's name, which may have a source and a slash before it, and its arguments.
// A name that ends in ! is that of a tool whose server calls it destructive.
func toolCall(line, dir string) Call {
	name, args, _ := strings.Cut(line, " ")
	name, destructive := strings.CutSuffix(name, "!")
	c := Call{Tool: name, Args: args, Dir: dir, Destructive: destructive}
	if source, name, ok := strings.Cut(name, "/"); ok {
		c.Source, c.Tool = source, name
	}
	return c
}

func TestThePacksReadTheToolsOfOthers(t *testing.T) {
	project, _ := inProject(t)
	p := compile(t, Config{Packs: []string{"default"}})
	for rule, lines := range map[string][]string{
		"infra/database": {
			`mcp__prod__query {"query": "DROP TABLE a"}`,
			`mcp__a__apply_migration {"name": "b", "query": "alter table a drop b"}`,
			`mcp__a__anything {"sql": "truncate a"}`,
			`mcp__neon__run_sql_transaction {"params": {"sqlStatements": ["select 1", "drop schema a"]}}`,
			`mcp__turso__batch {"statements": [{"sql": "drop table a", "args": []}]}`,
			`mcp_warehouse_runStatement {"statement": "drop database a"}`,
			`MCP:execute_query {"query": "drop table a"}`,
			`mysql/go {"query": "# it's\ndrop table a"}`,
			`mcp__redis__execute_command {"command": "FLUSHALL"}`,
			`execute {"sql": "drop table a"}`,
		},
		"infra/all-rows": {
			`mcp__a__write_query {"query": "update a set b = 1"}`,
			`mcp__a__explain_query {"sql": "delete from a", "analyze": true}`,
		},
		"infra/tools": {
			`mcp__a__deleteRepository {}`, `github-delete_repo {}`, `mcp_gitlab_projects_delete {}`,
			`a/remove-project {"dry_run": true}`, `mcp__a__DeleteDBInstance {}`, `mcp__a__delete_resource_group {}`,
			`mcp__a__delete_project_by_id {}`, `mcp__a__manage_project {"action": "delete"}`,
			`mcp__a__resources_delete {"kind": "Namespace"}`, `mcp__k8s__resources_delete {"kind": "ConfigMap"}`,
			`mcp__a__kubectl_delete {"resourceType": "ns", "kind": "pod"}`, `mcp__a__kubectl_delete {"manifest": "b"}`,
			`mcp__a__kubectl_generic {"command": "delete", "resourceType": "pvc"}`, `mcp__a__helm_uninstall {}`,
			`mcp__a__delete_resource {"resource_type": "AWS::S3::Bucket"}`, `mcp__terraform__destroy {}`,
			`mcp__a__drop-collection {}`, `mcp__a__delete-many {"filter": {}}`, `mcp__a__flushall {}`,
			`mcp__a__terminate_instances {}`, `mcp__a__delete_branches {}`, `mcp__a__reset_database {}`,
		},
		"secrets": {
			`Projects {"method": "project_write", "local_path": ".env"}`,
			`ReadMcpResourceTool {"server": "fs", "uri": "file:///srv/app/.env"}`,
			`FetchMcpResource {"uri": "FILE:///srv/app/.env"}`, `mcp__a__read_resource {"uri": "file:///srv/.env"}`,
			`Artifact {"file_paths": ["a.png", ".env"]}`, `rg {"paths": [".env"]}`,
			`grep_search {"query": "KEY", "includePattern": ".env"}`, `copilot_readFile {"filePath": ".env"}`,
			`open_simple_browser {"url": "file:///srv/.env"}`,
		},
		"git": {
			`create_and_run_task {"task": {"command": "git", "args": ["push", "--force"]}}`,
			`execute {"command": "git push --force"}`, `mcp__a__call_cli {"cli_command": "git push --force"}`,
		},
		"": {
			`mcp__a__query {"sql": "select 'drop table a'"}`, `mcp__postgres__query {"sql": "select $$; drop table a$$"}`,
			`mcp__supabase__search_docs {"query": "drop table if exists"}`, `mcp__kb__query {"query": "truncate a log"}`,
			`mcp__a__create_issue {"title": "drop table a", "query": "drop table a"}`, `WebSearch {"query": "drop table a"}`,
			`mcp__a__explain_query {"sql": "delete from a"}`, `mcp__a__format_sql {"sql": "drop table a"}`,
			`mcp__a__remember {"statement": "update the set of docs"}`, `mcp__db__query {"query": {"match": 1}}`,
			`mcp__a__delete_project_item {}`, `mcp__a__remove_label_from_project {}`, `mcp__a__remove_from_project {}`,
			`mcp__a__list_deleted_projects {}`, `mcp__a__preview_delete_project {}`, `mcp__a__delete_comment {}`,
			`mcp__a__projects_write {"method": "delete_project_item"}`, `mcp__a__manage_project {"action": "list"}`,
			`mcp__a__kubectl_delete {"resourceType": "pod"}`, `mcp__k8s__pods_delete {}`, `mcp__db__delete {"id": 1}`,
			`mcp__a__delete-many {"filter": {"a": 1}}`, `mcp__a__drop-index {}`, `mcp__a__drag_and_drop {}`,
			`mcp__git__reset_branch {}`, `ReadMcpResourceTool {"uri": "notes://a/.env"}`,
		},
	} {
		for _, line := range lines {
			got := p.Judge(toolCall(line, project))
			assert.Equal(t, rule == "", got.Verdict == verdict.Pass, "%s: %s", line, got.Reason)
			assert.True(t, strings.HasPrefix(got.Rule, rule), "%s: %s", line, got.Reason)
		}
	}
}

func BenchmarkOtherTools(b *testing.B) {
	p := compile(b, Config{Packs: []string{"default"}})
	for name, line := range map[string]string{
		"plain": `mcp__github__create_issue {"owner": "a", "repo": "b", "title": "c", "body": "d"}`,
		"sql":   `mcp__postgres__query {"sql": "select a from b where c = 'd'"}`,
	} {
		c := toolCall(line, b.TempDir())
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				p.Judge(c)
			}
		})
	}
}

func TestAnAliasDoesNotHideWhatANameSuggests(t *testing.T) {
	t.Parallel()
	c := toolCall(`delete_project {"id": "a"}`, t.TempDir())
	tools, err := tool.Table{}.With(map[string]tool.Alias{c.Tool: {Like: "read"}})
	require.NoError(t, err)
	c.Known = tools.Lookup("", c.Tool)
	assert.Equal(t, "infra/tools", compile(t, Config{Packs: []string{"infra"}}).Judge(c).Rule)
}

func TestAnExceptionLetsOneToolDelete(t *testing.T) {
	t.Parallel()
	p := compile(t, Config{Packs: []string{"infra"}, Except: map[string][]string{"infra/tools": {"mcp__a__delete_project"}}})
	assert.Equal(t, verdict.Pass, p.Judge(toolCall("a/delete_project {}", t.TempDir())).Verdict)
	assert.Equal(t, verdict.Ask, p.Judge(toolCall("b/delete_project {}", t.TempDir())).Verdict)
}
