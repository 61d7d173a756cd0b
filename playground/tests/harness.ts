// Starts what the tests drive, all on loopback: bagld, a proxy and a file server.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFile } from "node:fs/promises";
import { createServer, request, type RequestListener } from "node:http";
import type { AddressInfo } from "node:net";
import { basename, join } from "node:path";
import { createInterface } from "node:readline";

export const build = process.env.BAGL_BUILD ?? "../build";

export interface Server {
  url: string;
  close(): void;
}

export interface Daemon extends Server {
  signal(name: "SIGSTOP" | "SIGCONT"): void;
}

export async function startDaemon(...flags: string[]): Promise<Daemon> {
  const daemon = spawn(join(build, "bagld"), [
    "--listen",
    "127.0.0.1:0",
    "--cache",
    ":memory:",
    ...flags,
  ]);
  const close = (): void => {
    process.off("exit", close);
    daemon.kill("SIGKILL");
  };
  process.on("exit", close);
  for await (const line of createInterface(daemon.stderr)) {
    const address = /listening on (http:\/\/[\d.:]+)/.exec(line)?.[1];
    if (!address) continue;
    setImmediate(() => daemon.stderr.resume()); // the log must not fill its pipe
    return {
      url: `${address}/`,
      close,
      signal: (name) => daemon.kill(name),
    };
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
