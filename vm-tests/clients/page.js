// usage: node page.js ADDRESS KEY SCREENSHOT. Chats on the box's page in Chromium, and prints what it showed as JSON.
import { execSync } from "node:child_process";
import { chromium } from "playwright-core";

const [address, key, screenshot] = process.argv.slice(2);
const browser = await chromium.launch({ executablePath: execSync("command -v chromium").toString().trim(), args: ["--disable-quic"] });
const page = await browser.newPage({ viewport: { width: 860, height: 620 } });
const errors = [];
page.on("pageerror", error => errors.push(error.message));

async function say(text) {
  await page.getByLabel("Chat").fill(text);
  await page.keyboard.press("Enter");
  await page.getByRole("button", { name: "Send" }).waitFor();
}

await page.goto(address);
await page.getByText("Ready").waitFor();
await say("no key yet");
const withoutKey = await page.locator(".error").textContent();
await page.getByLabel("API key").fill(key);
await page.reload();
await page.getByText("with the probe model").waitFor();
await say("Go on from <b>here</b>: k");
await page.screenshot({ path: screenshot });
const text = selector => page.locator(selector).textContent();
console.log(JSON.stringify({ withoutKey, said: await text(".user"), answer: await text(".answer"), curl: await text("#curl"), errors }));
await browser.close();
