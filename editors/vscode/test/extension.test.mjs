// The extension's own logic, with stand-ins for VS Code and the protocol library.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { runInNewContext } from "node:vm";
import { transformSync } from "esbuild";

const manifest = JSON.parse(readFileSync("package.json", "utf8"));
const { code } = transformSync(readFileSync("src/extension.ts", "utf8"), {
  loader: "ts",
  format: "cjs",
});

function load(path) {
  const editor = {
    settings: { "bagl.server.path": path },
    commands: {},
    errors: [],
    running: new Map(),
  };
  class LanguageClient {
    constructor(_id, _name, { command }) {
      this.command = command;
    }
    isRunning() {
      return editor.running.has(this);
    }
    async start() {
      if (this.command === "missing") throw new Error("ENOENT");
      editor.running.set(this, this.command);
    }
    async dispose() {
      editor.running.delete(this);
    }
  }
  const vscode = {
    commands: { registerCommand: (name, action) => (editor.commands[name] = action) },
    window: {
      createOutputChannel: () => ({}),
      showErrorMessage: (message) => void editor.errors.push(message),
    },
    workspace: {
      createFileSystemWatcher: () => ({}),
      getConfiguration: () => ({ get: (key) => editor.settings[key] }),
      onDidChangeConfiguration: (listener) => (editor.changed = listener),
    },
  };
  const module = {};
  runInNewContext(code, {
    module,
    require: (name) => (name === "vscode" ? vscode : { LanguageClient }),
  });
  return { editor, extension: module.exports };
}

test("restarts leave one server, and deactivation none", async () => {
  const { editor, extension } = load(" ");
  await extension.activate({ subscriptions: [] });
  const restart = editor.commands[manifest.contributes.commands[0].command];
  await Promise.all([restart(), restart()]);
  assert.deepEqual([...editor.running.values()], ["bagl-lsp"]);
  await extension.deactivate();
  assert.equal(editor.running.size, 0);
});

test("a missing server is named, and a new setting takes effect", async () => {
  const { editor, extension } = load("missing");
  await extension.activate({ subscriptions: [] });
  assert.match(editor.errors[0], /missing.*bagl\.server\.path/);
  editor.settings["bagl.server.path"] = "/opt/bagl-lsp";
  editor.changed({
    affectsConfiguration: (key) => key in manifest.contributes.configuration.properties,
  });
  await editor.commands["bagl.restartServer"]();
  assert.deepEqual([...editor.running.values()], ["/opt/bagl-lsp"]);
});

test("its version is Bagl's", () => {
  assert.ok(readFileSync("../../base/version.h", "utf8").includes(`"${manifest.version}"`));
});
