// usage: node apis.js ADDRESS KEY TASK. Uses a box with the models chat, tools, embed and rank through the official
// clients, and fails if an answer is wrong. It prints the tokens that it was told of, as JSON.
import assert from "node:assert/strict";
import Anthropic from "@anthropic-ai/sdk";
import OpenAI from "openai";

const [address, apiKey, task] = process.argv.slice(2);
const openai = new OpenAI({ baseURL: address + "/v1", apiKey, maxRetries: 0 });
const anthropic = new Anthropic({ baseURL: address, apiKey, maxRetries: 0 });
const question = "What is the capital of France?";
const answer = "The capital of France is Paris.";
const documents = [
  "Cats sleep for most of the day.",
  "Paris is the capital of France.",
  "The bridge was closed for repairs.",
];
const greedy = { temperature: 0, max_tokens: 32 };
const messages = [{ role: "user", content: question }];
const schema = {
  type: "object",
  properties: { city: { type: "string", enum: ["Paris", "Rome"] } },
  required: ["city"],
  additionalProperties: false,
};
const best = (scores) => scores.indexOf(Math.max(...scores));
const refusal = (request) =>
  request.then(
    () => assert.fail("it was answered"),
    (error) => error,
  );
const all = async (stream) => {
  const events = [];
  for await (const event of await stream) events.push(event);
  return events;
};

const told = {};
function used(model, input, output, times = 1) {
  told[model] ??= { input: 0, output: 0 };
  told[model].input += input * times;
  told[model].output += output * times;
}

const tasks = {
  async openai() {
    const whole = await openai.chat.completions.create({ model: "gpt-4o", messages, ...greedy });
    assert.deepEqual([whole.model, whole.choices[0].message.content], ["chat", answer]);
    // This stream asks for no usage, and the box must count it all the same.
    const chunks = await all(openai.chat.completions.create({ model: "chat", messages, ...greedy, stream: true }));
    assert.equal(chunks.map((chunk) => chunk.choices[0].delta.content ?? "").join(""), answer);
    assert.ok(chunks.length > 6 && chunks.every((chunk) => chunk.model === "chat" && !chunk.usage));
    used("chat", whole.usage.prompt_tokens, whole.usage.completion_tokens, 2);

    const text = { model: "chat", prompt: "1, 2, 3, 4,", temperature: 0, max_tokens: 3 };
    const completed = await openai.completions.create(text);
    assert.equal(completed.choices[0].text, " 5,");
    assert.equal(
      (await all(openai.completions.create({ ...text, stream: true }))).map((part) => part.choices[0].text).join(""),
      " 5,",
    );
    used("chat", completed.usage.prompt_tokens, completed.usage.completion_tokens, 2);

    const asked = { model: "gpt-5", input: question, temperature: 0, max_output_tokens: 32 };
    const response = await openai.responses.create(asked);
    assert.deepEqual([response.model, response.output_text], ["chat", answer]);
    const events = await all(openai.responses.create({ ...asked, stream: true }));
    assert.equal(
      events
        .filter((event) => event.type === "response.output_text.delta")
        .map((event) => event.delta)
        .join(""),
      answer,
    );
    used("chat", response.usage.input_tokens, response.usage.output_tokens, 2);

    const embedded = await openai.embeddings.create({
      model: "text-embedding-3-small",
      input: [question, ...documents],
    });
    const [first, ...others] = embedded.data.map((one) => one.embedding);
    assert.equal(embedded.model, "embed");
    assert.equal(best(others.map((other) => other.reduce((sum, value, index) => sum + value * first[index], 0))), 1);
    used("embed", embedded.usage.prompt_tokens, 0);

    const ranked = await openai.post("/rerank", { body: { query: question, documents, top_n: 1 } });
    assert.deepEqual([ranked.model, ranked.results.map((result) => result.index)], ["rank", [1]]);
    used("rank", ranked.usage.prompt_tokens, 0);

    assert.deepEqual(
      (await all(openai.models.list())).map((model) => model.id),
      ["chat", "embed", "rank", "tools"],
    );
    assert.equal((await openai.models.retrieve("rank")).kind, "reranking");
    const missed = await refusal(openai.chat.completions.create({ model: "chta", messages }));
    assert.ok(missed instanceof OpenAI.NotFoundError && missed.code === "model_not_found", missed);
    assert.match(missed.message, /Did you mean 'chat'/);
    const tooLong = await refusal(openai.completions.create({ model: "chat", prompt: "a b ".repeat(3000) }));
    assert.ok(tooLong instanceof OpenAI.BadRequestError, tooLong);
  },

  async anthropic() {
    const request = { model: "claude-local", messages, ...greedy };
    const whole = await anthropic.messages.create(request);
    assert.deepEqual([whole.model, whole.content[0].text, whole.stop_reason], ["chat", answer, "end_turn"]);
    assert.equal(await anthropic.messages.stream(request).finalText(), answer);
    const input = whole.usage.input_tokens + whole.usage.cache_read_input_tokens;
    assert.equal((await anthropic.messages.countTokens({ model: "chat", messages })).input_tokens, input);
    used("chat", input, whole.usage.output_tokens, 2);

    assert.deepEqual(
      (await all(anthropic.models.list())).map((model) => model.display_name),
      ["chat", "embed", "rank", "tools"],
    );
    for (const [type, refused] of Object.entries({
      authentication_error: () => anthropic.withOptions({ apiKey: "not-the-key" }).messages.create(request),
      not_found_error: () => anthropic.messages.create({ ...request, model: "Chat" }),
      invalid_request_error: () =>
        anthropic.messages.create({ ...request, messages: [{ role: "user", content: "a b ".repeat(3000) }] }),
    })) {
      const { error } = await refusal(refused());
      assert.deepEqual([error.type, error.error.type], ["error", type]);
    }
  },

  // So small a model calls a tool only after an example, and when it has to.
  async tools() {
    const ask = (city) => ({ role: "user", content: `What is the weather in ${city}?` });
    const chat = {
      model: "tools",
      ...greedy,
      max_tokens: 64,
      tool_choice: "required",
      parallel_tool_calls: false,
      tools: [{ type: "function", function: { name: "weather", description: "", parameters: schema } }],
      messages: [
        ask("Rome"),
        {
          role: "assistant",
          content: null,
          tool_calls: [{ id: "a", type: "function", function: { name: "weather", arguments: '{"city":"Rome"}' } }],
        },
        { role: "tool", tool_call_id: "a", content: "Sunny" },
        ask("Paris"),
      ],
    };
    for (const { choices } of [
      await openai.chat.completions.create(chat),
      await openai.chat.completions.stream(chat).finalChatCompletion(),
    ]) {
      const call = choices[0].message.tool_calls[0].function;
      assert.deepEqual(
        [choices[0].finish_reason, call.name, JSON.parse(call.arguments)],
        ["tool_calls", "weather", { city: "Paris" }],
      );
    }

    const response = {
      model: "tools",
      temperature: 0,
      max_output_tokens: 64,
      tool_choice: "required",
      parallel_tool_calls: false,
      tools: [{ type: "function", name: "weather", description: "", parameters: schema }],
      input: [
        ask("Rome"),
        { type: "function_call", call_id: "a", name: "weather", arguments: '{"city":"Rome"}' },
        { type: "function_call_output", call_id: "a", output: "Sunny" },
        ask("Paris"),
      ],
    };
    const streamed = (await all(openai.responses.create({ ...response, stream: true }))).at(-1).response;
    for (const { output } of [await openai.responses.create(response), streamed]) {
      const call = output.find((item) => item.type === "function_call");
      assert.deepEqual([call.name, JSON.parse(call.arguments)], ["weather", { city: "Paris" }]);
    }

    const message = {
      model: "tools",
      ...greedy,
      max_tokens: 64,
      tool_choice: { type: "any" },
      tools: [{ name: "weather", input_schema: schema }],
      messages: [
        ask("Rome"),
        { role: "assistant", content: [{ type: "tool_use", id: "a", name: "weather", input: { city: "Rome" } }] },
        { role: "user", content: [{ type: "tool_result", tool_use_id: "a", content: "Sunny" }] },
        ask("Paris"),
      ],
    };
    for (const { content } of [
      await anthropic.messages.create(message),
      await anthropic.messages.stream(message).finalMessage(),
    ]) {
      const call = content.find((block) => block.type === "tool_use");
      assert.deepEqual([call.name, call.input], ["weather", { city: "Paris" }]);
    }
  },
};

await tasks[task]();
console.log(JSON.stringify(told));
