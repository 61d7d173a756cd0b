// Short messages about what has just happened.
import { byId } from "./dom";

const TOAST_MS = 5000;
let timer: number | undefined;

/** A failure whose message is written for the user. */
export class UserError extends Error {}

/** Returns a UserError's message. Any other error is a fault of the page, and is thrown again. */
export function explain(error: unknown): string {
  if (error instanceof UserError) return error.message;
  throw error;
}

/** For screen readers alone. */
export function announce(text: string): void {
  byId("announcement").textContent = text;
}

export function toast(text: string): void {
  byId("toast").textContent = text;
  clearTimeout(timer);
  timer = window.setTimeout(() => byId("toast").replaceChildren(), TOAST_MS);
}

/** A page that is not served over HTTPS or from localhost has no clipboard, so it shows the text. */
export async function copy(text: string, done: string): Promise<void> {
  try {
    await navigator.clipboard.writeText(text);
    toast(done);
  } catch {
    const box = byId<HTMLTextAreaElement>("copy-text");
    box.value = text;
    byId<HTMLDialogElement>("copy-dialog").showModal();
    box.focus();
    box.select();
  }
}
