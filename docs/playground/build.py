"""Builds the playground as a static site, and can serve it on loopback. It needs pip and npm.

python docs/playground/build.py [FOLDER] [--serve]
"""

import argparse
import json
import shutil
import subprocess
import sys
import tarfile
import tempfile
import zipfile
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

HERE = Path(__file__).resolve().parent
PROJECT = HERE.parents[1]
PYODIDE = "pyodide@314.0.8"
RUNTIME = ("pyodide.mjs", "pyodide.asm.mjs", "pyodide.asm.wasm", "python_stdlib.zip", "pyodide-lock.json")
WASM = ("--platform", "pyemscripten_2026_0_wasm32", "--python-version", "3.14", "--only-binary", ":all:")
FOR_WASM = ("msgspec", "python-sat>=1.9.dev27")
# Their compiled parts, where they have any, are optional.
PURE = ("click", "jinja2", "markupsafe", "pyyaml", "tabulate", "tzdata")
SHELL = ("index.html", "shell.css", "shell.js", "worker.js", "answers.py")
FIRST = {
    "A cleanup hides a failure": "extract -> transform -> cleanup[all done]",
    "A gate with two branches": "load[retries 2, timeout 30m] -> gate[if]\n"
    "gate -true-> publish\ngate -false-> quarantine",
    "A failure handler": "orders, customers -> marts\norders, customers -> page_oncall[at least one failed]",
}


def install(folder: Path, *words: str) -> None:
    flags = ("--quiet", "--no-deps", "--no-compile", "--target", str(folder))
    subprocess.run([sys.executable, "-m", "pip", "install", *flags, *words], check=True)


def build(site: Path) -> None:
    (site / "pyodide").mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        subprocess.run(
            [shutil.which("npm") or "npm", "pack", "--silent", PYODIDE],
            cwd=scratch,
            check=True,
            stdout=subprocess.DEVNULL,
        )
        with tarfile.open(next(scratch.glob("pyodide-*.tgz"))) as archive:
            for each in RUNTIME:
                (site / "pyodide" / each).write_bytes(archive.extractfile(f"package/{each}").read())
        install(scratch / "wasm", *WASM, *FOR_WASM)
        install(scratch / "pure", *PURE, str(PROJECT))
        with zipfile.ZipFile(site / "packages.zip", "w", zipfile.ZIP_DEFLATED) as packages:
            for root in (scratch / "wasm", scratch / "pure"):
                for path in sorted(root.rglob("*")):
                    inside = path.relative_to(root)
                    is_native = root.name == "pure" and path.suffix in (".so", ".pyd")
                    # The scripts and direct_url.json would name this machine's paths.
                    if path.is_file() and not is_native and inside.parts[0] != "bin" and path.name != "direct_url.json":
                        packages.write(path, inside)
    for each in SHELL:
        shutil.copyfile(HERE / each, site / each)
    shutil.copyfile(PROJECT / "semantics/wouldrun/reports/templates/theme.css", site / "theme.css")
    library = PROJECT / "scenarios"
    worked = {
        path.relative_to(library).as_posix().removesuffix(".scenarios.yml"): path.read_text("utf-8")
        for path in sorted(library.rglob("*.scenarios.yml"))
    }
    (site / "examples.json").write_text(json.dumps(FIRST | worked))


def server_of(site: Path, port: int = 0) -> ThreadingHTTPServer:
    SimpleHTTPRequestHandler.extensions_map |= {
        ".mjs": "text/javascript",
        ".js": "text/javascript",
        ".wasm": "application/wasm",
    }
    return ThreadingHTTPServer(("127.0.0.1", port), partial(SimpleHTTPRequestHandler, directory=site))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path, nargs="?", default=HERE / "site")
    parser.add_argument("--serve", action="store_true", help="then serve it, until Ctrl-C")
    parser.add_argument("--port", type=int, default=8000)
    arguments = parser.parse_args()
    build(arguments.folder)
    print(f"Built {arguments.folder}")
    if arguments.serve:
        with server_of(arguments.folder, arguments.port) as server:
            print(f"Open http://127.0.0.1:{server.server_port}/", flush=True)
            try:
                server.serve_forever()
            except KeyboardInterrupt:
                print()


if __name__ == "__main__":
    main()
