// usage: node page.js SCENARIO ADDRESS SECRET PICTURES. Uses a box's page as a person does. PageTest sets the box up.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { inBrowser } from "./browser.js";

const [scenario, address, secret, pictures] = process.argv.slice(2);
const CHAT = "smol-Q8_0";

async function claim(user, name) {
  await user.page.goto(`${address}/#code=${secret}`);
  await user.type("Your name", name);
  await user.press("Make me an admin");
}

async function shownKey(user) {
  const key = await user.page.getByRole("dialog").locator("code").textContent();
  await user.press("Done");
  return key;
}

async function say({ page, type }, model, text) {
  await page.getByLabel("Model").selectOption(model);
  await type("Message", text);
  await page.keyboard.press("Enter");
  return page.locator(".answer").last();
}

const scenarios = {
  /** Prints the admin key. */
  async firstVisit(user) {
    const { page, press, sees, look } = user;
    await page.goto(address);
    await look("sign-in");
    await claim(user, "<b>ann</b>");
    await sees("This is not the name of a key");
    await user.type("Your name", "ann");
    await press("Make me an admin");
    const key = await shownKey(user);
    await page.getByRole("button", { name: "Choose Smol <i>LM</i>" }).waitFor();
    assert.equal(await page.locator(".tiles li").count(), 1);
    assert(!page.url().includes(secret));
    await look("first-visit");

    await press("Choose Smol <i>LM</i>");
    await sees("Choose a size");
    assert.match(
      await page.getByRole("listitem", { name: "smol-F32" }).innerText(),
      /931\.3 GiB · does not fit: smol-F32 needs about/,
    );
    await look("sizes");
    await press(`Download ${CHAT}`);
    await page.getByRole("progressbar").waitFor();
    await page.reload();
    await page.getByRole("listitem", { name: CHAT }).getByText("default", { exact: true }).waitFor();

    await press("Sign out");
    await user.confirm("Sign out");
    await sees("Welcome");
    await claim(user, "eve");
    await sees("This code is wrong, used");
    console.log(key);
  },

  async models(user) {
    const { page, press, sees, look, type } = user;
    await user.signIn(secret);
    await press("Models", "link");
    await type("Name on Hugging Face, or address", "lab/none");
    await press("Look up");
    await sees("Check OWNER/REPO");
    await type("Name on Hugging Face, or address", " https://huggingface.co/lab/slow ");
    await press("Look up");
    await user.confirm("Download slow-Q8_0");
    await sees(/MiB of \d+/);
    await page.reload();
    await sees(/MiB of \d+/);
    await look("models");
    await press("Cancel slow-Q8_0");
    await user.confirm("Stop it");
    await page.getByRole("progressbar").waitFor({ state: "detached" });

    const has = (model, text) =>
      page
        .getByRole("listitem", { name: model })
        .getByText(text, { exact: typeof text === "string" })
        .waitFor();
    await press("Load spare");
    await has("spare", "loaded");
    await press("Pin spare");
    await has("spare", "pinned");
    await press("Unpin spare");
    await press("Unload spare");
    await has("spare", "unloaded");
    await press("Context spare");
    await type("Tokens", "768");
    await look("context");
    await press("Save");
    await has("spare", /context 768/);
    await press("Make default spare");
    await has("spare", "default");
    await press(`Make default ${CHAT}`);
    await has(CHAT, "default");
    await press("Remove spare");
    await page.keyboard.press("Enter");
    await press("Remove spare");
    await user.confirm("Remove");
    await page.getByRole("listitem", { name: "spare" }).waitFor({ state: "detached" });
    assert.deepEqual(await page.locator(".notice.bad").allInnerTexts(), []);
  },

  async chat(user) {
    const { page, press, look } = user;
    await user.signIn("wrong");
    await user.sees("does not know this key");
    await user.signIn(secret);
    let answer = await say(user, CHAT, "What is the capital of France?");
    await answer.getByText("tokens a second").waitFor();
    assert.match(await answer.innerText(), /Paris/);
    await page.screenshot({ path: `${pictures}/readme.png` });
    await page.reload();
    await answer.getByText("Paris").first().waitFor();

    await press("New chat");
    answer = await say(user, "scripted", "Go on from <b>here</b>");
    await answer.getByText("tokens a second").waitFor();
    assert.equal(await page.locator(".question").innerText(), "Go on from <b>here</b>");
    assert.equal(await answer.locator("strong").innerText(), "bold");
    assert.equal(await answer.locator("pre").innerText(), "if (a < b) go();");
    assert.match(await answer.innerText(), /<img src=x onerror=alert\(1\)>.*<script>alert\(2\)<\/script>/s);
    assert.equal(await answer.locator("img, script, [href^=javascript]").count(), 0);
    assert.doesNotMatch(await answer.innerText(), /pondering/);
    await answer.getByText("Reasoning").press("Enter");
    await answer.getByText("pondering").waitFor();
    await look("chat");

    await press("New chat");
    answer = await say(user, "endless", "a");
    await answer.getByText("abc").waitFor();
    await press("Stop");
    await answer.getByText("stopped").waitFor();

    await press("New chat");
    assert(await page.getByRole("button", { name: "Add a picture" }).isHidden());
    await page.getByLabel("Model").selectOption("sees");
    const chooser = page.waitForEvent("filechooser");
    await press("Add a picture");
    await (await chooser).setFiles(`${pictures}/green.png`);
    await page.getByAltText("An attached picture").waitFor();
    answer = await say(user, "sees", "What colour is this picture?");
    await answer.getByText(/green/i).first().waitFor();
    await look("picture");
  },

  async keysAndConnect(user) {
    const { page, press, sees, look } = user;
    await user.signIn(secret);
    await press("Keys", "link");
    await user.type("Name of a new key", "bob");
    await press("Add key");
    await page.getByRole("dialog").waitFor();
    await look("new-key");
    const key = await shownKey(user);

    await page.evaluate(() => localStorage.clear());
    await user.signIn(key);
    await press("Connect", "link");
    assert.deepEqual(await page.getByRole("navigation").getByRole("link").allInnerTexts(), ["Chat", "Connect"]);
    await page.getByLabel("Model").selectOption("scripted");
    async function copied(name) {
      await press(`Copy ${name}`);
      const field = await page.evaluateHandle(() => document.body.appendChild(document.createElement("textarea")));
      await field.press("Control+V");
      const text = await field.inputValue();
      await field.evaluate((element) => element.remove());
      return text;
    }
    const keyLine = await copied("the key's line");
    for (const client of ["curl", "OpenAI, JavaScript", "Anthropic, JavaScript"]) {
      await page.getByLabel("Client").selectOption(client);
      const input = await copied(`the lines for ${client}`);
      const script = `${keyLine}; ${client === "curl" ? "sh" : "node --input-type=module"}`;
      assert.match(execFileSync("sh", ["-c", script], { input, stdio: "pipe" }).toString(), /\*\*bold\*\*/);
    }
    await look("connect");

    await page.evaluate(() => localStorage.clear());
    await user.signIn(secret);
    await press("Keys", "link");
    await page.getByRole("row", { name: /^bob 3 / }).waitFor();
    await look("keys");
    await press("Revoke bob");
    await user.confirm("Revoke");
    await sees("Revoked bob");
    assert.equal((await fetch(`${address}/v1/models`, { headers: { "X-Api-Key": key } })).status, 401);
    await press("Box", "link");
    await sees("The box is serving");
    await look("box");
    await press("Roll back");
    await page.getByRole("dialog").waitFor();
    await look("question");
  },

  /** On a booted box whose channel has version 2. */
  async updateAndRollBack(user) {
    const { page, press, sees, look } = user;
    await claim(user, "ann");
    await shownKey(user);
    await press("Box", "link");
    await page.getByRole("region", { name: "Log" }).getByText("Added the admin key ann").waitFor();
    await press("Update now");
    await page.getByRole("region", { name: "Notes of 2" }).getByRole("heading", { name: "Since 1" }).waitFor();
    await look("update");
    for (const [action, version] of [
      ["Restart and update", 2],
      ["Roll back", 1],
    ]) {
      await press(action);
      await user.confirm(action);
      await sees("No answer from the box");
      await page.getByText(`${version} (1bit-os, stock)`, { exact: true }).waitFor();
    }
    await sees("Version 2 was rolled back");
    await look("rolled-back");
  },
};

await inBrowser(address, pictures, scenarios[scenario]);
