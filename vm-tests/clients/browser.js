// Chromium on a box's page, with the checks that every screen must pass.
import assert from "node:assert/strict";
import { execSync } from "node:child_process";
import axe from "axe-core";
import { chromium } from "playwright-core";

const DESKTOP = { width: 1000, height: 720 };
const PHONE = { width: 360, height: 740 };

export async function inBrowser(origin, pictures, scenario) {
  const executablePath = execSync("command -v chromium").toString().trim();
  const browser = await chromium.launch({ executablePath, args: ["--disable-quic"] });
  const page = await browser.newPage({ viewport: DESKTOP });
  page.setDefaultTimeout(Number(process.env.PATIENCE ?? 90) * 1000);
  const faults = [];
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("console", (line) => /Content.Security|Trusted/i.test(line.text()) && faults.push(line.text()));
  page.on("request", (request) => request.url().startsWith(origin) || faults.push(`a request for ${request.url()}`));

  /** Checks the screen as it is, on a dark phone and a light desktop, and keeps a picture of each. */
  async function look(name) {
    for (const [size, colorScheme] of [
      [PHONE, "dark"],
      [DESKTOP, "light"],
    ]) {
      await page.setViewportSize(size);
      await page.emulateMedia({ colorScheme });
      await page.screenshot({ path: `${pictures}/${name}-${colorScheme}.png`, fullPage: true });
      const tooWide = () =>
        [...document.querySelectorAll("html, dialog")].some((one) => one.scrollWidth > one.clientWidth);
      assert(!(await page.evaluate(tooWide)), `${name} is wider than ${size.width} pixels`);
      await page.evaluate(axe.source);
      const { violations } = await page.evaluate(() =>
        globalThis.axe.run({ runOnly: ["wcag2a", "wcag2aa"], preload: false }),
      );
      assert.deepEqual(
        violations.flatMap((one) => one.nodes.map((node) => `${name}: ${node.html}: ${node.failureSummary}`)),
        [],
      );
    }
  }

  /** Goes to a control with Tab alone, so a scenario also shows that the keyboard is enough. */
  async function reach(control) {
    await control.waitFor();
    for (let presses = 0; !(await control.evaluate((element) => element === document.activeElement)); presses++) {
      assert(presses < 100, `Tab does not reach ${control}`);
      await page.keyboard.press("Tab");
    }
  }

  const within = async () => ((await page.locator("dialog[open]").count()) ? page.locator("dialog[open]") : page);
  const user = {
    page,
    look,
    sees: (text) => page.getByText(text).first().waitFor(),
    async press(name, role = "button") {
      await reach((await within()).getByRole(role, { name, exact: true }));
      await page.keyboard.press("Enter");
    },
    async type(label, text) {
      const control = (await within()).getByLabel(label, { exact: true });
      await reach(control);
      await control.fill(text);
    },
    async signIn(key) {
      await page.goto(origin);
      await user.type("API key", key);
      await user.press("Sign in");
    },
    async confirm(verb) {
      await page.getByRole("dialog").waitFor();
      await user.press(verb);
    },
  };
  try {
    await scenario(user);
    assert.deepEqual(faults, []);
  } catch (error) {
    await page.screenshot({ path: `${pictures}/failure.png`, fullPage: true });
    console.error(faults, await page.locator("body").innerText());
    throw error;
  } finally {
    await browser.close();
  }
}
