// What each client needs to reach this box. A model's name has only letters, digits and ._-, so it needs no quoting.

const HELLO = `[{"role": "user", "content": "Hello"}]`;

export const snippets = (origin, model, context) => ({
  curl: `curl ${origin}/v1/chat/completions \\
  -H "Authorization: Bearer $ONEBIT_API_KEY" \\
  --json '{"model": "${model}", "messages": ${HELLO}}'`,

  "OpenAI, Python": `import os
from openai import OpenAI

client = OpenAI(base_url="${origin}/v1", api_key=os.environ["ONEBIT_API_KEY"])
reply = client.chat.completions.create(model="${model}", messages=${HELLO})
print(reply.choices[0].message.content)`,

  "OpenAI, JavaScript": `import OpenAI from "openai";

const client = new OpenAI({ baseURL: "${origin}/v1", apiKey: process.env.ONEBIT_API_KEY });
const reply = await client.chat.completions.create({ model: "${model}", messages: ${HELLO} });
console.log(reply.choices[0].message.content);`,

  "Anthropic, Python": `import os
from anthropic import Anthropic

client = Anthropic(base_url="${origin}", api_key=os.environ["ONEBIT_API_KEY"])
reply = client.messages.create(model="${model}", max_tokens=1024, messages=${HELLO})
print(reply.content[-1].text)`,

  "Anthropic, JavaScript": `import Anthropic from "@anthropic-ai/sdk";

const client = new Anthropic({ baseURL: "${origin}", apiKey: process.env.ONEBIT_API_KEY });
const reply = await client.messages.create({ model: "${model}", max_tokens: 1024, messages: ${HELLO} });
console.log(reply.content.at(-1).text);`,

  "Open WebUI": `OPENAI_API_BASE_URL=${origin}/v1 OPENAI_API_KEY="$ONEBIT_API_KEY" \\
  ENABLE_OLLAMA_API=false open-webui serve`,

  "Claude Code": `ANTHROPIC_BASE_URL=${origin} ANTHROPIC_AUTH_TOKEN="$ONEBIT_API_KEY" \\
  ANTHROPIC_DEFAULT_HAIKU_MODEL=${model} claude --model ${model}`,

  Codex: `codex --model ${model} -c model_provider=onebit${context ? ` -c model_context_window=${context}` : ""} \\
  -c 'model_providers.onebit={name="1bit OS", base_url="${origin}/v1", env_key="ONEBIT_API_KEY"}'`,

  aider: `OPENAI_API_BASE=${origin}/v1 OPENAI_API_KEY="$ONEBIT_API_KEY" \\
  aider --model openai/${model}`,
});
