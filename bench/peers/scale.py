"""Loads copies of Sparqloscope's generated data from a stream, restarts the server, and times the benchmark's queries.

README.md has the method.
"""

import argparse
import csv
import importlib
import re
import statistics
import subprocess
import sys
import threading
import time
import urllib.parse
from collections.abc import Iterator
from pathlib import Path

HERE = Path(__file__).resolve().parent
BASE_MILLIONS = 10
CHUNK_BYTES = 1 << 20
MARK = b"\0"
# The ends of the terms that each copy has of its own: records, people, streams, blank nodes, and texts that are not codes.
OWN_TERM = re.compile(rb'(<https://(?:dblp\.org/(?:rec|pid|db|streams)|doi\.org)/[^>]*|_:\w+|\t"[^"]{10,}(?="\t))')


def template(file: Path) -> list[bytes]:
    """Returns the file in chunks, with a mark where a copy puts its number."""
    chunks = []
    with file.open("rb") as lines:
        while chunk := b"".join(lines.readlines(CHUNK_BYTES)):
            parts = OWN_TERM.split(chunk)
            parts[1::2] = [term + MARK for term in parts[1::2]]
            chunks.append(b"".join(parts))
    return chunks


def copies(chunks: list[bytes], count: int) -> Iterator[bytes]:
    for number in range(count):
        suffix = b"x%d" % number if number else b""
        for chunk in chunks:
            yield chunk.replace(MARK, suffix)


class PeakMemory(threading.Thread):
    """Follows the memory of a process that no file backs, which is its heap and little else."""

    def __init__(self, pid: int) -> None:
        super().__init__(daemon=True)
        self.status, self.mebibytes = Path(f"/proc/{pid}/status"), 0
        self.start()

    def run(self) -> None:
        try:
            while found := re.search(r"RssAnon:\s+(\d+)", self.status.read_text()):
                self.mebibytes = max(self.mebibytes, int(found[1]) >> 10)
                time.sleep(0.05)
        except OSError:  # The process has ended.
            return


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--ontic", required=True, type=Path)
    parser.add_argument("--shared", type=Path, default=HERE.parents[2] / "shared" / "bench")
    parser.add_argument("--millions", type=int, default=500)
    options = parser.parse_args()
    sys.path.insert(0, str(options.shared / "scope"))
    scope = importlib.import_module("scope")
    chunks = template(scope.dataset(BASE_MILLIONS, 1))
    with scope.Ontic(options.ontic.resolve()) as ontic:
        memory, began = PeakMemory(ontic.process.pid), time.perf_counter()
        command = [ontic.binary, "load", "--dataset", "bench", "--from", "ntriples", "-"]
        with subprocess.Popen(command, env=ontic.env, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as load:
            assert load.stdin and load.stdout
            load.stdin.writelines(copies(chunks, options.millions // BASE_MILLIONS))
            load.stdin.close()
            added = re.search(rb"(\d+) added", load.stdout.read())
        if not added:
            sys.exit("the load failed")
        took, triples = time.perf_counter() - began, int(added[1])
        print(
            f"{triples:,} triples in {took:.0f} s, {triples / took:,.0f} a second, at a peak of {memory.mebibytes} MiB",
            flush=True,
        )
        del chunks

        def ask(query: str) -> float:
            form = urllib.parse.urlencode({"query": scope.PREFIXES + query}).encode()
            began = time.perf_counter()
            ontic.connect().call("POST", ontic.sparql_path, form, accept="application/sparql-results+json")
            return time.perf_counter() - began

        ontic.process.terminate()
        ontic.process.wait()
        stored = sum(file.stat().st_size for file in ontic.dir.rglob("*") if file.is_file())
        began, ontic.process = time.perf_counter(), ontic.launch()
        while ontic.process.poll() is None:
            try:
                ask("SELECT * { ?s dblp:title ?title } LIMIT 1")
                break
            except (OSError, RuntimeError):
                time.sleep(0.01)
        print(f"{stored / 2**30:.1f} GiB on disk; the first answer comes {time.perf_counter() - began:.2f} s after a restart")

        memory, ratios, failed = PeakMemory(ontic.process.pid), [], []
        with (options.shared / "scope" / "queries.tsv").open() as rows:
            queries = list(csv.DictReader(rows, delimiter="\t", quoting=csv.QUOTE_NONE))
        for query in queries:
            try:
                seconds = ask(query["sparql"])
            except (OSError, RuntimeError) as error:
                print(f"{query['name']:52}{error}", flush=True)
                failed.append(query["name"])
                continue
            print(f"{query['name']:52}{seconds:9.3f} s{query['qlever_s']:>9}", flush=True)
            if query["qlever_s"] and not query["name"].startswith("result-size"):
                ratios.append((seconds, float(query["qlever_s"])))
        ours, theirs = (statistics.geometric_mean(times) for times in zip(*ratios, strict=True))
        print(
            f"geometric mean of {len(ratios)}: {ours:.3f} s; QLever's published {theirs:.3f} s; a peak of {memory.mebibytes} MiB"
        )
        sys.exit(f"failed: {failed}" if failed else 0)


if __name__ == "__main__":
    main()
