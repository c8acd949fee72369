// Calls the plugin's hooks as OpenClaw's gateway does: one turn for each line of input.
import { randomUUID } from "node:crypto";
import { createInterface } from "node:readline";
import plugin from "../../integrations/openclaw/index.js";

const hooks = {};
const warnings = [];
const transcript = [];
const message = (role, text) => ({ role, content: [{ type: "text", text }] });
plugin.register({
  pluginConfig: JSON.parse(process.argv[2]),
  logger: { warn: (line) => warnings.push(line) },
  on: (name, handler) => (hooks[name] = handler),
});

for await (const line of createInterface({ input: process.stdin })) {
  const { text, prompt = text, interjection, ctx: given } = JSON.parse(line);
  const session = { sessionKey: "agent:main:main", sessionId: "one", agentId: "main" };
  const ctx = { runId: randomUUID(), trigger: "user", ...session, ...given };
  const started = performance.now();
  const result = await hooks.before_prompt_build?.({ prompt, messages: transcript }, ctx);
  const recalled = performance.now();
  transcript.push(message("user", text));
  if (interjection) transcript.push(message("user", interjection));
  transcript.push(message("assistant", "Noted."));
  await hooks.agent_end?.({ messages: transcript, success: true }, ctx);
  const ms = { recall: recalled - started, capture: performance.now() - recalled };
  const context = result?.prependContext ?? "";
  console.log(JSON.stringify({ context, warnings: warnings.splice(0), ms }));
}
