// usage: node slow-answer.js ADDRESS KEY PROMPT-LENGTH. Prints each piece of a streamed answer as it comes.
import OpenAI from "openai";

const [address, apiKey, length] = process.argv.slice(2);
const client = new OpenAI({ baseURL: address + "/v1", apiKey, maxRetries: 0 });
const messages = [{ role: "user", content: "x".repeat(length) }];
for await (const chunk of await client.chat.completions.create({ model: "any", messages, stream: true })) {
  console.log(chunk.choices[0].delta.content);
}
