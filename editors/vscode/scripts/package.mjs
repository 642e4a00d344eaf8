// Builds a .vsix with the binary inside: npm run package [-- --binary FILE --target PLATFORM --out FILE]

import { execFileSync } from "node:child_process";
import { chmodSync, copyFileSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import * as path from "node:path";
import { parseArgs } from "node:util";

import { createVSIX } from "@vscode/vsce";
import { build } from "esbuild";

const extension = path.join(import.meta.dirname, "..");
const repository = path.join(extension, "..", "..");
const { values } = parseArgs({
  options: {
    binary: { type: "string" },
    target: { type: "string", default: `${process.platform}-${process.arch}` },
    out: { type: "string" },
  },
});
const name = values.target.startsWith("win32") ? "foreplan.exe" : "foreplan";

/** @returns {string} */
function buildBinary() {
  execFileSync("cargo", ["build", "--release", "--locked", "-p", "foreplan"], { cwd: repository, stdio: "inherit" });
  return path.resolve(repository, process.env["CARGO_TARGET_DIR"] ?? "target", "release", name);
}

const bundled = path.join(extension, "bin", name);
rmSync(path.dirname(bundled), { recursive: true, force: true });
mkdirSync(path.dirname(bundled));
copyFileSync(values.binary ?? buildBinary(), bundled);
chmodSync(bundled, 0o755);

const licences = ["LICENSE-MIT", "LICENSE-APACHE"].map((file) => readFileSync(path.join(repository, file), "utf8"));
writeFileSync(path.join(extension, "LICENSE.txt"), ["Either of these applies, at your option.\n", ...licences].join("\n"));

await build({
  entryPoints: [path.join(extension, "src", "extension.ts")],
  outfile: path.join(extension, "dist", "extension.js"),
  bundle: true,
  external: ["vscode"],
  platform: "node",
  target: "node20",
});
await createVSIX({
  cwd: extension,
  packagePath: path.resolve(values.out ?? `foreplan-${values.target}.vsix`),
  target: values.target,
  dependencies: false,
  allowMissingRepository: true,
});
