// usage: node real-model.js ADDRESS KEY TASK. Prints, as JSON, what the official client got from a real model.
import { readFileSync } from "node:fs";
import OpenAI from "openai";

const [address, apiKey, task] = process.argv.slice(2);
const client = new OpenAI({ baseURL: address + "/v1", apiKey, maxRetries: 0 });
const model = (await client.models.list()).data[0].id;
const greedy = (content) => ({
  model,
  temperature: 0,
  max_tokens: 16,
  logprobs: true,
  messages: [{ role: "user", content }],
});
const tokens = (choice) => choice?.logprobs?.content.map((token) => token.id) ?? [];
const question = "What is the capital of France?";
const documents = [
  "Cats sleep for most of the day.",
  "Paris is the capital of France.",
  "The bridge was closed for repairs.",
];

const tasks = {
  async chat() {
    const whole = (await client.chat.completions.create(greedy(question))).choices[0];
    const streamed = { text: "", tokens: [] };
    for await (const chunk of await client.chat.completions.create({ ...greedy(question), stream: true })) {
      streamed.text += chunk.choices[0]?.delta.content ?? "";
      streamed.tokens.push(...tokens(chunk.choices[0]));
    }
    return { model, whole: { text: whole.message.content, tokens: tokens(whole) }, streamed };
  },

  // How near each document is to the question.
  async embed() {
    const [asked, ...others] = (await client.embeddings.create({ model, input: [question, ...documents] })).data;
    return others.map((other) =>
      other.embedding.reduce((sum, value, index) => sum + value * asked.embedding[index], 0),
    );
  },

  async rerank() {
    const { results } = await client.post("/rerank", { body: { model, query: question, documents } });
    return results.sort((one, other) => one.index - other.index).map((result) => result.relevance_score);
  },

  // The picture is a PNG in Base64 on standard input.
  async look() {
    const url = "data:image/png;base64," + readFileSync(0, "utf8");
    const content = [
      { type: "image_url", image_url: { url } },
      { type: "text", text: "What color is this image?" },
    ];
    return (await client.chat.completions.create(greedy(content))).choices[0].message.content;
  },
};

console.log(JSON.stringify(await tasks[task]()));
