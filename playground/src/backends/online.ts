// The entry of the page that bagld serves. It asks the service, and deals with one that is slow,
// busy or silent.
import { parseAnswer, refusal, type Answer, type Request, type Route } from "../api";
import { start } from "../app";
import { explain } from "../notices";
import { tabStore } from "../storage";
import { bodyOf } from "./body";

/** While a request waits, /healthz is asked this often, and is given this long to answer. */
const PROBE_EVERY_MS = 1500;
const PROBE_PATIENCE_MS = 4000;
/** A request that is told to come back within so many seconds does so, at most so many times. */
const MAX_RETRY_SECONDS = 5;
const MAX_RETRIES = 3;

/** How many requests that the user asked for are waiting out a refusal. Checks let them go first. */
let waiting = 0;

// Relative to the page, so that it works under any path prefix.
function address(route: string): URL {
  return new URL(route, location.href);
}

function pause(milliseconds: number): Promise<void> {
  return new Promise((resolve) => setTimeout(resolve, milliseconds));
}

/**
 * Aborts `silence` if the server stops answering before `finished` aborts. No time limit on the
 * request itself could tell that from a long run, but /healthz answers even while runs go on.
 */
async function watch(silence: AbortController, finished: AbortSignal): Promise<void> {
  for (await pause(PROBE_EVERY_MS); !finished.aborted; await pause(PROBE_EVERY_MS)) {
    const signal = AbortSignal.timeout(PROBE_PATIENCE_MS);
    await fetch(address("healthz"), { signal, cache: "no-store" }).catch(() => undefined);
    if (signal.aborted) return silence.abort();
  }
}

interface Reply {
  answer: Answer;
  /** From a refusal's Retry-After, in seconds. */
  retryAfter?: number;
}

async function replyOf(response: Response): Promise<Reply> {
  if (response.headers.get("Content-Type")?.startsWith("application/json")) {
    const answer = parseAnswer(await response.text());
    const retryAfter = Number(response.headers.get("Retry-After")) || undefined;
    if (typeof answer.status === "string") return { answer, retryAfter };
  }
  const message = `Something other than Bagl answered, with HTTP ${response.status}.`;
  return { answer: refusal("unreachable", message) };
}

async function post(route: Route, body: BodyInit, cancel: AbortSignal): Promise<Reply> {
  const token = tabStore.read("token");
  const headers = new Headers(token ? { Authorization: `Bearer ${token}` } : {});
  const [silence, finished] = [new AbortController(), new AbortController()];
  const signal = AbortSignal.any([cancel, silence.signal]);
  void watch(silence, finished.signal);
  try {
    return await replyOf(await fetch(address(route), { method: "POST", headers, body, signal }));
  } catch {
    cancel.throwIfAborted();
    const answer = silence.signal.aborted
      ? refusal("not_answering", "It may be paused or overloaded, or your connection may be down.")
      : refusal("unreachable", "Check your connection and that bagld is running.");
    return { answer };
  } finally {
    finished.abort();
  }
}

async function ask(route: Route, request: Request, signal: AbortSignal): Promise<Answer> {
  const body = await bodyOf(request).catch(explain);
  if (typeof body === "string") return refusal("bad_request", body);
  const weight = route === "check" ? 0 : 1;
  for (let retries = 0; ; retries++) {
    while (route === "check" && waiting > 0) await pause(PROBE_EVERY_MS);
    const { answer, retryAfter = Infinity } = await post(route, body, signal);
    if (retryAfter > MAX_RETRY_SECONDS || retries === MAX_RETRIES) return answer;
    waiting += weight;
    await pause(retryAfter * 1000);
    waiting -= weight;
  }
}

start({ address, ask });
