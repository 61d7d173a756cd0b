// Starts what the tests drive, all on loopback: bagld, a proxy, a file server and Chromium.
import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { readFile } from "node:fs/promises";
import { createServer, request, type RequestListener } from "node:http";
import type { AddressInfo } from "node:net";
import { basename, join } from "node:path";
import { createInterface } from "node:readline";
import { chromium, type Browser, type BrowserContextOptions, type Page } from "playwright-core";

export const build = process.env.BAGL_BUILD ?? "../build";

export interface Server {
  url: string;
  close(): void;
}

export async function startDaemon(...flags: string[]): Promise<Server> {
  const daemon = spawn(join(build, "bagld"), [
    "--listen",
    "127.0.0.1:0",
    "--cache",
    ":memory:",
    ...flags,
  ]);
  process.on("exit", () => daemon.kill());
  for await (const line of createInterface(daemon.stderr)) {
    const address = /listening on (http:\/\/[\d.:]+)/.exec(line)?.[1];
    if (!address) continue;
    setImmediate(() => daemon.stderr.resume()); // the log must not fill its pipe
    return { url: `${address}/`, close: () => daemon.kill() };
  }
  throw new Error("bagld did not start");
}

const PREFIX = "/some/prefix/";

/** Serves under a path prefix, and nothing outside it. */
async function serve(listener: RequestListener): Promise<Server> {
  const server = createServer((incoming, outgoing) => {
    if (incoming.url?.startsWith(PREFIX)) listener(incoming, outgoing);
    else outgoing.writeHead(404).end();
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}${PREFIX}`;
  const close = (): void => {
    server.close();
    server.closeAllConnections();
  };
  return { url, close };
}

export function startProxy(target: Server): Promise<Server> {
  return serve((incoming, outgoing) => {
    const { method, headers, url = "" } = incoming;
    const onward = request(target.url + url.slice(PREFIX.length), { method, headers }, (reply) => {
      reply.pipe(outgoing.writeHead(reply.statusCode ?? 502, reply.headers));
    });
    onward.on("error", () => outgoing.destroy());
    outgoing.on("close", () => onward.destroy());
    incoming.pipe(onward);
  });
}

export function startStaticCopy(): Promise<Server> {
  const types: Record<string, string> = {
    html: "text/html",
    css: "text/css",
    svg: "image/svg+xml",
  };
  return serve(({ url = "" }, outgoing) => {
    const name = url === PREFIX ? "index.html" : basename(url);
    const type = types[name.split(".").at(-1)!] ?? "text/javascript";
    readFile(join(build, "wasm", name)).then(
      (contents) => outgoing.writeHead(200, { "Content-Type": type }).end(contents),
      () => outgoing.writeHead(404).end(),
    );
  });
}

export function startBrowser(): Promise<Browser> {
  const executablePath = execFileSync("sh", ["-c", "command -v chromium"], {
    encoding: "utf8",
  }).trim();
  return chromium.launch({ executablePath, args: ["--disable-gpu"] });
}

/** The playground, as its user sees it. */
export class Playground {
  constructor(readonly page: Page) {}

  async write(source: string, args = ""): Promise<void> {
    await this.page.getByRole("textbox", { name: "Program" }).focus();
    await this.page.keyboard.press("Control+a");
    // Typing over a selection makes Chromium try an inline style, which the policy logs and blocks.
    await this.page.keyboard.press("Backspace");
    await this.page.keyboard.insertText(source);
    if (await this.page.isVisible("#args")) await this.page.fill("#args", args);
  }

  async source(): Promise<string> {
    return (await this.page.locator("#editor .cm-line").allTextContents()).join("\n");
  }

  /** The result's text, once no run is under way. */
  result(): Promise<string> {
    return this.page.innerText('#result[aria-busy="false"]:not(:has(> .hint:only-child))');
  }

  async run(source: string, args = ""): Promise<string> {
    await this.write(source, args);
    await this.page.click("#run");
    return this.result();
  }

  /** Waits until an element shows the text. */
  async sees(selector: string, hasText: string | RegExp): Promise<void> {
    await this.page.locator(selector, { hasText }).first().waitFor();
  }

  async copied(button: string): Promise<string> {
    await this.page.click(button);
    await this.sees("#toast", "copied");
    return this.page.evaluate(() => navigator.clipboard.readText());
  }
}

/** Fails if the page throws, breaks its security policy or asks for anything outside its prefix. */
export async function visit(
  browser: Browser,
  url: string,
  use: (playground: Playground, page: Page) => Promise<void>,
  options: BrowserContextOptions = {},
): Promise<void> {
  const context = await browser.newContext({
    permissions: ["clipboard-read", "clipboard-write"],
    ...options,
  });
  const page = await context.newPage();
  const faults: string[] = [];
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("console", (message) => {
    if (/Content.Security.Policy|Trusted|attribute/i.test(message.text()))
      faults.push(message.text());
  });
  page.on("request", (made) => {
    if (!made.url().startsWith(url.replace(/#.*/, ""))) faults.push(made.url());
  });
  try {
    await page.goto(url);
    await use(new Playground(page), page);
  } finally {
    await context.close();
    assert.deepEqual(faults, []);
  }
}
