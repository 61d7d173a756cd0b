// The entry of the static copy, where programs run in Web Workers.
import { refusal, type Answer, type Request, type Route } from "../api";
import { start } from "../app";
import { explain } from "../notices";
import { partsOf } from "./body";

// A request has a worker to itself: checks never wait for a run, and a run can be ended.
const idle: Worker[] = [];

async function ask(route: Route, request: Request, signal: AbortSignal): Promise<Answer> {
  const parts = await partsOf(request.args).catch(explain);
  signal.throwIfAborted();
  if (typeof parts === "string") return refusal("bad_request", parts);
  const worker = idle.pop() ?? new Worker("worker.js", { type: "module" });
  return new Promise((resolve, reject) => {
    const stop = (): void => {
      worker.terminate();
      reject(signal.reason as Error);
    };
    signal.addEventListener("abort", stop);
    worker.onmessage = ({ data }: MessageEvent<Answer>) => {
      signal.removeEventListener("abort", stop);
      idle.push(worker);
      resolve(data);
    };
    worker.onerror = () => {
      worker.terminate();
      resolve(refusal("internal_error", "The compiler could not be loaded. Reload the page."));
    };
    worker.postMessage([route, request, parts]);
  });
}

start({ ask });
