// Starts `tercel lsp` for operator files and Soar text, and starts it again when its settings change.

import { workspace } from "vscode";
import { LanguageClient } from "vscode-languageclient/node";

/** @type {LanguageClient | undefined} */
let client;

/** @param {import("vscode").FileSystemWatcher} fileEvents @returns {Promise<void>} */
async function restart(fileEvents) {
  await deactivate();
  const settings = workspace.getConfiguration("tercel");
  const server = { command: settings.get("command", "tercel"), args: ["lsp"] };
  client = new LanguageClient("tercel", "Tercel", server, {
    // Another extension may have claimed `.ron` for a language of its own.
    documentSelector: ["tercel", "ron", "soar"].map((language) => ({ scheme: "file", language })),
    initializationOptions: { game: settings.get("game") },
    synchronize: { fileEvents },
  });
  // The client tells the user itself if the command cannot be run. Once the setting is mended, it is tried again.
  await client.start().catch(() => undefined);
}

/** @param {import("vscode").ExtensionContext} context @returns {Promise<void>} */
export function activate(context) {
  const watcher = workspace.createFileSystemWatcher("**/*.{ron,soar,json}");
  const listener = workspace.onDidChangeConfiguration((it) => it.affectsConfiguration("tercel") && restart(watcher));
  context.subscriptions.push(watcher, listener);
  return restart(watcher);
}

/** @returns {Promise<void>} */
export async function deactivate() {
  if (client?.isRunning()) await client.stop();
}
