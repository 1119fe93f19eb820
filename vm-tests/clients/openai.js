// usage: node openai.js ADDRESS KEY PROMPT-LENGTH. Prints, as JSON, what the official client got.
import OpenAI from "openai";

const [address, apiKey, length] = process.argv.slice(2);
const client = new OpenAI({ baseURL: address + "/v1", apiKey, maxRetries: 0 });
const request = { model: "probe", temperature: 0, messages: [{ role: "user", content: "x".repeat(length - 1) + "m" }] };

const models = [];
for await (const model of client.models.list()) models.push(model.id);
const whole = (await client.chat.completions.create(request)).choices[0].message.content;
const pieces = [];
for await (const chunk of await client.chat.completions.create({ ...request, stream: true })) {
  if (chunk.choices[0]?.delta.content) pieces.push(chunk.choices[0].delta.content);
}
const refused = await client
  .withOptions({ apiKey: "not-the-key" })
  .models.list()
  .catch((error) => error.constructor.name);
console.log(JSON.stringify({ models, whole, pieces, refused }));
