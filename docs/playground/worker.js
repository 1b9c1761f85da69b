// The real package, under Pyodide. It answers one request at a time, and fetches nothing but this site's own files.
import { loadPyodide } from "./pyodide/pyodide.mjs";

async function start() {
  const [pyodide, packages, code] = await Promise.all([
    loadPyodide(),
    fetch("packages.zip").then((response) => response.arrayBuffer()),
    fetch("answers.py").then((response) => response.text()),
  ]);
  pyodide.unpackArchive(packages, "zip", { extractDir: pyodide.runPython("import site; site.getsitepackages()[0]") });
  pyodide.runPython(code);
  return pyodide.globals.get("answer");
}

const started = start();

onmessage = async ({ data }) => {
  try {
    postMessage(JSON.parse((await started)(JSON.stringify(data))));
  } catch (error) {
    postMessage({ findings: [], error: `The playground itself failed: ${error}` });
  }
};
