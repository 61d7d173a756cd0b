// Builds the playground into a folder. rules.mk runs it.
//
//   build.ts service FOLDER        the files that server/http/assets.c embeds, and their list
//   build.ts static FOLDER MODULE  a site that needs no service, on the WebAssembly MODULE
import { createHash } from "node:crypto";
import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { extname, join } from "node:path";
import { gzipSync } from "node:zlib";
import { buildSync, type BuildOptions } from "esbuild";
import { builtins, gallery, projectPath, readText, standardLibrary } from "./content";
import { manualHtml } from "./manual";

/** Contents by name. */
type Files = Map<string, string>;

const MEDIA_TYPES: Record<string, string> = {
  ".html": "text/html; charset=utf-8",
  ".css": "text/css; charset=utf-8",
  ".js": "text/javascript; charset=utf-8",
  ".svg": "image/svg+xml",
};

// A file server sends no policy, so the static page carries its own.
const STATIC_POLICY =
  "default-src 'none'; script-src 'self' 'wasm-unsafe-eval'; style-src 'self'; img-src 'self'; " +
  "base-uri 'none'; form-action 'none'";

function hashOf(contents: string): string {
  return createHash("sha256").update(contents).digest("hex").slice(0, 16);
}

function bundle(entry: string, options: BuildOptions = {}): string {
  const { outputFiles } = buildSync({
    entryPoints: [projectPath(`playground/${entry}`)],
    bundle: true,
    minify: true,
    format: "esm",
    target: "es2022",
    ...options,
    write: false,
  });
  return outputFiles[0]!.text;
}

/** Every address in the page is relative, so it works under any path prefix. */
function site(entry: string, policy: string): Files {
  const files: Files = new Map();
  const add = (stem: string, extension: string, contents: string): string => {
    const name = `${stem}-${hashOf(contents)}.${extension}`;
    files.set(name, contents);
    return name;
  };
  const define = {
    GALLERY: JSON.stringify(gallery()),
    BUILTINS: JSON.stringify(builtins()),
    STANDARD_LIBRARY: JSON.stringify(standardLibrary()),
  };
  const parts: Record<string, string> = {
    policy,
    script: add("playground", "js", bundle(entry, { define })),
    style: add("playground", "css", bundle("src/styles/page.css")),
    icon: add("icon", "svg", readText("playground/src/icon.svg")),
    manual: manualHtml(),
  };
  const template = readText("playground/src/index.html");
  return files.set(
    "index.html",
    template.replace(/{{(\w+)}}/g, (_, name: string) => parts[name]!),
  );
}

function write(folder: string, files: Files): void {
  rmSync(folder, { recursive: true, force: true });
  mkdirSync(folder, { recursive: true });
  for (const [name, contents] of files) writeFileSync(join(folder, name), contents);
}

function buildForService(folder: string): void {
  const files = site("src/backends/online.ts", "");
  write(folder, files);
  const lines = Array.from(files, ([name, contents], index) => {
    const file = join(folder, name);
    const compressed = gzipSync(contents, { level: 9 });
    writeFileSync(`${file}.gz`, compressed);
    const path = name === "index.html" ? "/" : `/${name}`;
    const fields = [
      path,
      MEDIA_TYPES[extname(name)],
      `W/"${hashOf(contents)}"`,
      file,
      Buffer.byteLength(contents),
      compressed.length,
    ];
    return `ASSET(asset_${index}, ${fields.map((field) => JSON.stringify(field)).join(", ")})\n`;
  });
  writeFileSync(join(folder, "assets.def"), lines.join(""));
}

function buildStatic(folder: string, module: string): void {
  const files = site(
    "src/backends/offline.ts",
    `<meta http-equiv="Content-Security-Policy" content="${STATIC_POLICY}">`,
  );
  files.set("worker.js", bundle("src/backends/worker.ts"));
  files.set(
    "bagl.mjs",
    bundle("wasm/library.ts", { alias: { "bagl.wasm": module }, loader: { ".wasm": "binary" } }),
  );
  write(folder, files);
}

const [kind, folder, module] = process.argv.slice(2);
if (kind === "service" && folder) buildForService(folder);
else if (kind === "static" && folder && module) buildStatic(folder, module);
else throw new Error("usage: build.ts service FOLDER | build.ts static FOLDER MODULE");
