const { workspace } = require("vscode");
const { LanguageClient } = require("vscode-languageclient/node");

exports.activate = async (context) => {
  const settings = () => workspace.getConfiguration("isadex");
  const client = new LanguageClient(
    "isadex",
    { command: settings().get("path"), args: ["lsp"] },
    {
      documentSelector: ["amdgpu", "ptx", "cpp", "cuda-cpp"].map((language) => ({ language })),
      initializationOptions: settings,
      synchronize: { configurationSection: "isadex" },
    },
  );
  context.subscriptions.push(client);
  await client.start();
};
