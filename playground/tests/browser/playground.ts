// The playground, as its user sees it.
import assert from "node:assert/strict";
import { deflateSync } from "node:zlib";
import type { Locator, Page } from "playwright-core";

export function linkTo(members: object, version = 1): string {
  return `#v${version}=${deflateSync(JSON.stringify(members)).toString("base64url")}`;
}

export class Playground {
  constructor(
    readonly page: Page,
    readonly url: string,
  ) {}

  async newTab(fragment = ""): Promise<Playground> {
    const page = await this.page.context().newPage();
    await page.goto(this.url + fragment);
    return new Playground(page, this.url);
  }

  /** Goes to a link of this page. In Firefox, `goto` would wait for a load that never comes. */
  async follow(link: string): Promise<void> {
    await this.page.evaluate((address) => location.assign(address), link);
  }

  /** Replaces the program, and fills its boxes as they appear. */
  async write(source: string, ...args: string[]): Promise<void> {
    await this.page.focus("#editor .cm-content");
    await this.page.keyboard.press("Control+a");
    // Typing over a selection makes Chromium try an inline style, which the policy logs and blocks.
    await this.page.keyboard.press("Backspace");
    await this.page.keyboard.insertText(source);
    for (const [index, text] of args.entries()) await this.box(index).fill(text);
  }

  async append(text: string): Promise<void> {
    await this.page.focus("#editor .cm-content");
    await this.page.keyboard.press("Control+End");
    await this.page.keyboard.insertText(text);
  }

  box(index: number): Locator {
    return this.page.locator('#args input:not([type="range"])').nth(index);
  }

  async source(): Promise<string> {
    await this.page.locator("#editor .cm-line").first().waitFor();
    return (await this.page.locator("#editor .cm-line").allTextContents()).join("\n");
  }

  async rename(name: string): Promise<void> {
    await this.page.fill("#name", name);
    await this.page.keyboard.press("Enter");
  }

  async startNew(name: string, source: string): Promise<void> {
    await this.page.click("#programs");
    await this.page.click("#new");
    await this.rename(name);
    await this.write(source);
  }

  async names(): Promise<string[]> {
    await this.page.click("#programs");
    const names = await this.page.locator("#kept b").allTextContents();
    await this.page.click("#shelf form button");
    return names.sort();
  }

  /** Opens a program of the list, and returns its source. */
  async open(file: string): Promise<string> {
    await this.page.click("#programs");
    await this.page.locator("#kept").getByText(file, { exact: true }).first().click();
    return this.source();
  }

  /** The result's text, once no run is under way. */
  result(): Promise<string> {
    return this.page.innerText('#result[aria-busy="false"]:not(:has(> .hint:only-child))');
  }

  async run(source: string, ...args: string[]): Promise<string> {
    await this.write(source, ...args);
    await this.page.click("#run");
    return this.result();
  }

  /** Waits until an element shows the text. */
  async sees(selector: string, hasText: string | RegExp): Promise<void> {
    await this.page.locator(selector, { hasText }).first().waitFor();
  }

  async hasFocusIn(selector: string): Promise<void> {
    await this.page.waitForFunction((wanted) => document.activeElement?.closest(wanted), selector);
  }

  /** Returns what a click puts on the clipboard. */
  async copied(button: string): Promise<string> {
    await this.page.evaluate(`window.clipped = undefined;
      navigator.clipboard.writeText = async (text) => void (window.clipped = text); 0`);
    await this.page.click(button);
    await this.page.waitForFunction(() => "clipped" in window && window.clipped);
    return this.page.evaluate("clipped");
  }

  /** Returns the file that a button offers. */
  async downloaded(file: string): Promise<Buffer> {
    const waiting = this.page.waitForEvent("download");
    await this.page.getByRole("button", { name: `Download ${file}` }).click();
    const download = await waiting;
    assert.equal(download.suggestedFilename(), file);
    const chunks: Buffer[] = [];
    for await (const chunk of await download.createReadStream()) chunks.push(chunk as Buffer);
    return Buffer.concat(chunks);
  }

  async drop(files: Record<string, string | Buffer>, selector = "#editor"): Promise<void> {
    const listed = Object.entries(files).map(
      ([name, data]) => [name, [...Buffer.from(data)]] as const,
    );
    await this.page.locator(selector).evaluate((target, given) => {
      const dataTransfer = new DataTransfer();
      for (const [name, bytes] of given)
        dataTransfer.items.add(new File([Uint8Array.from(bytes)], name));
      target.dispatchEvent(
        new DragEvent("drop", { dataTransfer, bubbles: true, cancelable: true }),
      );
    }, listed);
  }

  /** Counts the pixels of a canvas that have about this colour. */
  pixels(canvas: Locator, colour: number[]): Promise<number> {
    return canvas.evaluate(async (shown: HTMLCanvasElement, wanted) => {
      await new Promise((resolve) => requestAnimationFrame(() => requestAnimationFrame(resolve)));
      const { data } = shown.getContext("2d")!.getImageData(0, 0, shown.width, shown.height);
      let count = 0;
      for (let at = 0; at < data.length; at += 4)
        count += Number(wanted.every((part, index) => Math.abs(data[at + index]! - part) < 8));
      return count;
    }, colour);
  }
}
