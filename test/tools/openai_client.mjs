// Uses a gateway through the official openai package, which finds it in OPENAI_BASE_URL. test/api runs this.
import assert from "node:assert/strict";
import test from "node:test";

import OpenAI from "openai";

const client = new OpenAI();

/** @type {(content: string) => OpenAI.ChatCompletionMessageParam[]} */
const say = (content) => [{ role: "user", content }];

test("models", async () => {
  assert.deepEqual((await client.models.list()).data.map((model) => model.id), ["shop"]);
  assert.equal((await client.models.retrieve("shop")).owned_by, "reel");
});

test("completion", async () => {
  const messages = [...say("one"), { role: "assistant", content: "two" }, ...say("history")];
  const completion = await client.chat.completions.create({ model: "shop", messages, temperature: 0.7 });
  assert.equal(completion.choices[0].message.content, "Help. | user: one | assistant: two | user: history");
  assert.equal(completion.usage.total_tokens, 11);
  assert.equal(completion.id, `chatcmpl-${completion._request_id}`);
});

test("stream", async () => {
  const request = { model: "shop", messages: say("pause"), stream: true, stream_options: { include_usage: true } };
  const chunks = [];
  for await (const chunk of await client.chat.completions.create(request)) chunks.push(chunk);
  assert.equal(chunks.map((chunk) => chunk.choices[0]?.delta.content ?? "").join(""), "Hello, world.");
  assert.equal(chunks.at(-2).choices[0].finish_reason, "stop");
  assert.equal(chunks.at(-1).usage.prompt_tokens, 10);
});

test("stream helper after a cut attempt", async () => {
  const stream = client.chat.completions.stream({ model: "shop", messages: say("stumble javascript") });
  assert.equal(await stream.finalContent(), "Hello, world.");
});

test("errors", async () => {
  await assert.rejects(client.chat.completions.create({ model: "gpt-4o", messages: say("hi") }), OpenAI.NotFoundError);
  await assert.rejects(new OpenAI({ apiKey: "wrong" }).models.list(), OpenAI.AuthenticationError);
  await assert.rejects(client.chat.completions.create({ model: "shop", messages: say("hi"), n: 2 }), { status: 400, param: "n" });
  const stream = await client.chat.completions.create({ model: "shop", messages: say("waver javascript"), stream: true });
  await assert.rejects(async () => {
    for await (const chunk of stream) assert.equal(chunk.choices[0].delta.content, "Hello, ");
  }, { code: "reply_retracted" });
});

test("a failed turn is not retried", async () => {
  await assert.rejects(client.chat.completions.create({ model: "shop", messages: say("pay and fail") }), { code: "turn_failed" });
});

test("a lost answer is fetched again", async () => {
  const headers = { "Lose-First-Answer": "yes" };
  const completion = await client.chat.completions.create({ model: "shop", messages: say("call pay") }, { headers });
  assert.equal(completion.choices[0].message.content, "done");
});
