// Runs bagl-lsp for as long as the extension is active.
import { commands, type ExtensionContext, window, workspace } from "vscode";
import { LanguageClient, type LanguageClientOptions } from "vscode-languageclient/node";

const PATH_SETTING = "bagl.server.path";

let client: LanguageClient | undefined;
// Starts and stops take turns, so that two quick restarts leave one server.
let pending: Promise<void> = Promise.resolve();

async function stop(): Promise<void> {
  const old = client;
  client = undefined;
  if (old?.isRunning()) await old.dispose();
}

async function start(options: LanguageClientOptions): Promise<void> {
  const command = workspace.getConfiguration().get<string>(PATH_SETTING)?.trim() || "bagl-lsp";
  client = new LanguageClient("bagl", "Bagl", { command }, options);
  try {
    await client.start();
  } catch {
    void offerSetting(command);
  }
}

async function offerSetting(command: string): Promise<void> {
  const message = `Bagl could not start ${command}. Put it on PATH, or set ${PATH_SETTING}.`;
  if (await window.showErrorMessage(message, "Open Setting"))
    await commands.executeCommand("workbench.action.openSettings", PATH_SETTING);
}

export function activate(context: ExtensionContext): Promise<void> {
  const log = window.createOutputChannel("Bagl");
  // A library can change on the disk, and its importers must then be checked again.
  const watcher = workspace.createFileSystemWatcher("**/*.bagl");
  const launch = (): Promise<void> =>
    start({
      documentSelector: [{ language: "bagl" }],
      outputChannel: log,
      synchronize: { fileEvents: watcher },
    });
  const restart = (): Promise<void> => (pending = pending.then(stop).then(launch, launch));
  context.subscriptions.push(
    log,
    watcher,
    commands.registerCommand("bagl.restartServer", restart),
    workspace.onDidChangeConfiguration((change) => {
      if (change.affectsConfiguration(PATH_SETTING)) void restart();
    }),
  );
  return restart();
}

export function deactivate(): Promise<void> {
  return pending.then(stop);
}
