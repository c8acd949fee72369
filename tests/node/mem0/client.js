// Takes mem0's npm client through its calls, and prints what each one gave.
import { MemoryClient } from "mem0ai";

const [host, apiKey] = process.argv.slice(2);
const client = new MemoryClient({ apiKey, host });
const filters = { user_id: "a/b" };
const say = (content, options) =>
  client.add([{ role: "user", content }], { userId: "a/b", ...options });
const seen = {};

await client.ping();
seen.added = await say("I live in Lisbon.", { agentId: "travel", metadata: { seat_row: 7 } });
const id = seen.added.results[0].id;
const other = (await say("喜欢听爵士乐", { infer: false })).results[0].id;
seen.found = await client.search("Where do I live?", { filters, topK: 1 });
seen.filtered = await client.getAll({ filters: { AND: [filters, { agent_id: "travel" }] } });
seen.page = await client.getAll({ filters, page: 1, pageSize: 1 });
await client.update(id, { text: "Lives in Porto" });
seen.history = await client.history(id);
await client.batchUpdate([{ memoryId: other, text: "喜欢听摇滚乐" }]);
seen.updated = await client.get(other);
seen.feedback = await client.feedback({ memoryId: id, feedback: "POSITIVE" });
seen.profile = await client.getProfile({ entityId: "a/b" });
seen.users = await client.users();
await client.batchDelete([other]);
seen.refusals = [];
for (const call of [() => client.deleteAll(), () => client.deleteAll({ filters })]) {
  await call().catch((error) => seen.refusals.push(error.message));
}
seen.left = await client.getAll({ filters });
await client.delete(id);
seen.erased = await client.deleteAll({ userId: "a/b" });
seen.usersLeft = await client.users();
console.log(JSON.stringify(seen));
