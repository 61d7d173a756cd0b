// Declares a test of the page, and gives it a browser and the servers that the suites share.
//
// A scenario runs in Chromium, on the service behind a proxy with a path prefix. One that is `main`
// also runs in Firefox. With BAGL_BROWSERS=all, every scenario runs there and on a phone as well.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { after, describe, test } from "node:test";
import playwright, { type Browser, type BrowserType, type Page } from "playwright-core";
import { startDaemon, startProxy, startStaticCopy, type Daemon } from "../harness";
import { Playground } from "./playground";

export const DESKTOP = { width: 1280, height: 800 };
export const PHONE = { width: 390, height: 720 };
export const ENDLESS = "letrec spin = fn n: int -> spin n in spin 0 + 1";
const PATIENCE_MS = 30_000;

// With one worker and a long limit, a run that did not really stop would hold up the next.
export const daemon = await startDaemon("--workers", "1", "--time-ms", "60000");
export const proxy = await startProxy(daemon);
export const staticCopy = await startStaticCopy();

type BrowserName = "chromium" | "firefox";
const browsers: Partial<Record<BrowserName, Promise<Browser>>> = {};

function pathOf(commands: string[]): string {
  const script = commands.map((command) => `command -v ${command}`).join(" || ");
  return execFileSync("sh", ["-c", script], { encoding: "utf8" }).trim();
}

function launch(name: BrowserName): Promise<Browser> {
  // The shell is Chromium without its windows and menus, which take half of the tests' time.
  if (name === "chromium")
    return playwright.chromium.launch({
      executablePath: pathOf(["chromium-headless-shell", "chromium"]),
      args: ["--disable-gpu"],
    });
  // Playwright's `firefox` needs a build of its own. This one drives any, through WebDriver BiDi.
  const { _bidiFirefox } = playwright as unknown as { _bidiFirefox: BrowserType };
  return _bidiFirefox.launch({
    executablePath: pathOf(["firefox-esr", "firefox"]),
    // Playwright cannot follow Back to a page that the browser has kept whole.
    firefoxUserPrefs: { "browser.sessionhistory.max_total_viewers": 0 },
  });
}

after(async () => {
  for (const browser of Object.values(browsers)) await (await browser).close();
  for (const server of [staticCopy, proxy, daemon]) server.close();
});

export interface Setting {
  main?: boolean;
  /** It needs what Playwright cannot yet do in Firefox. */
  chromiumOnly?: boolean;
  /** It also runs on the static copy. */
  alsoStatic?: boolean;
  url?: string;
  /** Flags for a daemon of its own. */
  flags?: string[];
  fragment?: string;
  viewport?: { width: number; height: number };
  /** Runs in every page before the page's own script. */
  prepare?: string;
}

type Steps = (playground: Playground, page: Page, server: Daemon) => Promise<void>;

/** Fails if a page throws, breaks its security policy or asks for anything outside its prefix. */
async function visit(name: BrowserName, setting: Setting, steps: Steps): Promise<void> {
  const own = setting.flags && (await startDaemon(...setting.flags));
  const url = own?.url ?? setting.url ?? proxy.url;
  const browser = await (browsers[name] ??= launch(name));
  const context = await browser.newContext({ viewport: setting.viewport ?? DESKTOP });
  const faults: string[] = [];
  context.setDefaultTimeout(PATIENCE_MS);
  context.on("weberror", (error) => faults.push(String(error.error().stack)));
  context.on("console", (message) => {
    if (/Content.Security.Policy|Trusted ?(?:Type|HTML|Script)/i.test(message.text()))
      faults.push(message.text());
  });
  context.on("request", (made) => {
    if (
      !made
        .url()
        .replace(/^blob:.*/, url)
        .startsWith(url)
    )
      faults.push(made.url());
  });
  try {
    if (setting.prepare) await context.addInitScript(setting.prepare);
    const page = await context.newPage();
    await page.goto(url + (setting.fragment ?? ""));
    await steps(new Playground(page, url), page, own ?? daemon);
  } finally {
    await context.close();
    own?.close();
    assert.deepEqual(faults, []);
  }
}

const declared: Record<BrowserName, [title: string, Setting, Steps][]> = {
  chromium: [],
  firefox: [],
};

export function scenario(title: string, setting: Setting, steps: Steps): void {
  const all = process.env.BAGL_BROWSERS === "all";
  declared.chromium.push([title, setting, steps]);
  if (setting.alsoStatic)
    declared.chromium.push([`static copy: ${title}`, { ...setting, url: staticCopy.url }, steps]);
  if (all && !setting.viewport)
    declared.chromium.push([`phone: ${title}`, { ...setting, viewport: PHONE }, steps]);
  if (setting.main || (all && !setting.chromiumOnly))
    declared.firefox.push([`Firefox: ${title}`, setting, steps]);
}

/** Much of a scenario is waiting, so several run at once. Firefox has only one keyboard focus. */
export function runScenarios(): void {
  void describe("the page", { concurrency: true }, () => {
    for (const [name, concurrency] of [
      ["chromium", 2],
      ["firefox", 1],
    ] as const)
      void describe(`in ${name}`, { concurrency }, () => {
        for (const [title, setting, steps] of declared[name])
          test(title, () => visit(name, setting, steps));
      });
  });
}
