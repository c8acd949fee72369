// @ts-check
import { Client } from "./client.js";

/**
 * @typedef {import("openclaw/plugin-sdk/plugin-entry").OpenClawPluginApi} Api
 * @typedef {{
 *   baseUrl?: string, apiKey?: string, ownerId?: string, userIds?: Record<string, string>,
 *   recallInGroups?: boolean, maxTokens?: number, timeoutMs?: number,
 * }} Config
 * @typedef {{role?: string, content?: string | {type: string, text?: string}[]}} Message
 */

const MAX_CHARACTERS = 100_000;
const MAX_OPEN_RUNS = 1000;
const GROUP_SESSION = /:(group|channel):/;

/**
 * Whose turn it is. Nobody's, where a timer or another agent started it.
 * @param {{trigger?: string, inputProvenance?: {kind: string}, channel?: string, senderId?: string}} ctx
 * @param {Config} config
 */
function userOf({ trigger = "user", inputProvenance, channel = "webchat", senderId }, config) {
  if (trigger !== "user" || (inputProvenance?.kind ?? "external_user") !== "external_user") return;
  if (channel === "webchat") return config.ownerId;
  // A sender's id is unique only within its channel.
  const sender = senderId && `${channel}:${senderId}`;
  return sender && (config.userIds?.[sender] ?? sender);
}

/** @param {Message} message */
function textOf({ content = "" }) {
  if (typeof content === "string") return content;
  return content.flatMap((part) => (part.type === "text" ? [part.text] : [])).join("\n");
}

/** @param {string} text */
function sendable(text) {
  // The way through UTF-8 replaces a lone surrogate, which the API would refuse.
  return Buffer.from(text.slice(0, MAX_CHARACTERS).replaceAll("\0", "")).toString();
}

/**
 * This run's own message and the reply to it. A session can hold many senders' messages, and a
 * prompt can quote them, so the message is the transcript's last one that the prompt contains.
 * @param {Message[]} transcript
 * @param {{prompt: string, said?: string}} run
 */
function exchangeIn(transcript, { prompt, said }) {
  const start = transcript.findLastIndex(
    (message) => message.role === "user" && textOf(message) && prompt.includes(textOf(message)),
  );
  const after = start < 0 ? [] : transcript.slice(start + 1);
  const reply = after.findLast((message) => message.role === "assistant" && textOf(message));
  return {
    user: said ?? (start < 0 ? "" : textOf(transcript[start])),
    assistant: reply ? textOf(reply) : "",
  };
}

export default {
  id: "memsteward",
  name: "Memsteward",
  description: "Long-term memory, with one profile for each sender.",

  /** @param {Api} api */
  register(api) {
    /** @type {Config} */
    const config = api.pluginConfig ?? {};
    const warn = (/** @type {string} */ message) => api.logger.warn(`memsteward: ${message}`);
    if (!config.baseUrl || !config.apiKey) return warn("set baseUrl and apiKey to turn it on");
    const client = new Client(config.baseUrl, config.apiKey, warn);
    /** @type {Map<string | undefined, {who: object, prompt: string, said?: string, at: Date}>} */
    const openRuns = new Map();

    api.on("before_prompt_build", async ({ prompt, currentUserMessage: said }, ctx) => {
      const userId = userOf(ctx, config);
      if (!userId) return;
      const who = { user_id: userId, session_id: ctx.sessionId, agent: ctx.agentId };
      if (ctx.runId) openRuns.set(ctx.runId, { who, prompt, said, at: new Date() });
      if (openRuns.size > MAX_OPEN_RUNS) openRuns.delete(openRuns.keys().next().value);
      // Everybody in a group reads the reply, and the profile also comes from private chats.
      if (GROUP_SESSION.test(ctx.sessionKey ?? "") && !config.recallInGroups) return;
      const query = sendable(said ?? prompt);
      const ask = { ...who, query, max_tokens: config.maxTokens, with_questions: false };
      return { prependContext: await client.recall(ask, config.timeoutMs ?? 1500) };
    });

    api.on("agent_end", async (event, { runId }) => {
      const run = openRuns.get(runId);
      if (!run) return;
      openRuns.delete(runId);
      const exchange = exchangeIn(/** @type {Message[]} */ (event.messages), run);
      if (!exchange.user.trim()) return;
      // With their ids, turns that are sent twice count once.
      const messages = Object.entries(exchange).map(([role, text]) => ({
        role,
        content: sendable(text),
        id: `${runId}:${role}`,
        at: run.at,
      }));
      await client.capture({ ...run.who, messages });
    });
  },
};
