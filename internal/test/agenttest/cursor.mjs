// Takes one call through the hook engine of @cursor/sdk, and writes what came of it to ~/run.json.
import {writeFileSync} from "node:fs"
import {registerHooks} from "node:module"
import {pathToFileURL} from "node:url"

const [engine, transport, tool, argsText] = process.argv.slice(2)

// The package does not export the engine, so its parts are named as its files load.
// The short names are those of the pinned version.
const additions = {
  "index.js": ["export{Nn as Agent", "globalThis.bundle=X;"],
  "931.js": ["r.d(t,{createLocalExecutor:", `globalThis.parts=()=>({
    loadHooks:aH, newContext:b.q6, Value:In.WT, wrappers:{Shell:WW, Write:KW, Grep:EW, MCP:TW}});`],
}
registerHooks({
  load(url, context, next) {
    const loaded = next(url, context)
    const [before, addition] = url.includes("/@cursor/sdk/") && additions[url.split("/").pop()] || []
    return before ? {...loaded, source: String(loaded.source).replace(before, addition + before)} : loaded
  },
})
await import(pathToFileURL(engine))
await Promise.all([bundle.e(596), bundle.e(931)])
bundle("./src/agent/local-executor.ts")
const {loadHooks, newContext, Value, wrappers} = parts()

const hooks = await loadHooks(
  {projectRoot: process.cwd(), workspaceRoots: [process.cwd()]},
  {useCommandHookStdinTransport: transport === "stdin", includeEnterpriseHooks: false},
)
const mapValues = (object, f) => Object.fromEntries(Object.entries(object).map(([key, value]) => [key, f(value)]))

let got = null
const idleTool = {
  async execute(_, call) {
    got = tool === "MCP" ? mapValues(call.args, value => value.toJson()) : {...call}
    return {result: {case: "success", value: {path: call.path, stdout: "", stderr: "", content: []}}}
  },
}
let call = JSON.parse(argsText)
if (tool === "MCP") {
  call = {toolName: "pay", symbolicPathArguments: [], args: mapValues(call, value => Value.fromJson(value))}
}
const session = () => ({conversation_id: "s1", generation_id: "g1"})
const wrapped = new wrappers[tool](idleTool, hooks.createSessionRuntime().hookExecutor, session)
const result = await wrapped.execute(newContext(), call)
writeFileSync(process.env.HOME + "/run.json", JSON.stringify({args: got, result: JSON.stringify(result)}))
process.exit(0)
