"""Measures Ontic beside current releases of its peers, and exits 1 where it is under three times the best.

Only right answers count. README.md has the method.
"""

import argparse
import csv
import importlib
import json
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import jena
from validators import VALIDATORS, Result

HERE = Path(__file__).resolve().parent
TARGET = 3
RUNS = 5
# A validator is started again, for a better time from the files, until it has taken this long.
COLD_BUDGET_SECONDS = 6
VALIDATOR_LIMIT_SECONDS = 120

Ratios = dict[str, float]
# The seconds and the number of rows of each query that an engine answered in time.
Timings = dict[Path, tuple[float, int]]


@dataclass
class Validation:
    version: str
    cold: float
    warm: list[float]
    results: list[Result]


def output_of(*command: str | Path, limit: float | None = None) -> str:
    run = subprocess.run(command, capture_output=True, text=True, timeout=limit, check=False)
    if run.returncode != 0:
        raise RuntimeError(f"exit status {run.returncode}: {run.stderr[-1000:]}")
    return run.stdout


def run_validator(command: list[str], shapes: Path, data: Path) -> Validation:
    """Returns a validator's first run, with the least cold time of all its runs."""
    runs: list[Validation] = []
    while len(runs) < RUNS and sum(run.cold for run in runs) < COLD_BUDGET_SECONDS:
        warm_runs = 0 if runs else RUNS
        runs.append(Validation(**json.loads(output_of(*command, shapes, data, str(warm_runs), limit=VALIDATOR_LIMIT_SECONDS))))
    first = runs[0]
    return Validation(first.version, min(run.cold for run in runs), first.warm, [tuple(result) for result in first.results])


def differences(got: list[Result], expected: list[Result]) -> tuple[int, int]:
    """Counts the results that are missing and those that are too many, or the focus nodes if those are all there is."""
    have, want = Counter(got), Counter(expected)
    if got and len(got[0]) == 1:
        have, want = Counter(set(got)), Counter({result[:1] for result in expected})
    return (want - have).total(), (have - want).total()


class Jobs:
    """Each job prints its measurements, and returns Ontic's speed as a multiple of the best peer's."""

    def __init__(self, shared: Path, binary: Path) -> None:
        sys.path.append(str(shared))
        self.engines = importlib.import_module("engines")
        self.unpack = importlib.import_module("compare").unpack
        self.shared, self.binary = shared, binary

    def shacl(self, only: str) -> Ratios:
        shapes, data = self.shared / "shacl/bsbm-shapes.ttl", self.unpack("bsbm-1m")
        commands = {"jena": [*jena.command(HERE / "JenaJobs.java"), "shacl"]}
        commands |= {name: [sys.executable, "-B", str(HERE / "validators.py"), name] for name in VALIDATORS}
        ours = self.validate_with_ontic(shapes, data)
        print(f"{'ontic':28} {ours.cold:7.3f} s  warm {min(ours.warm):7.3f} s  {len(ours.results)} results", flush=True)
        right = []
        for name in filter(re.compile(only).search, commands):
            try:
                peer = run_validator(commands[name], shapes, data)
            except (RuntimeError, subprocess.TimeoutExpired) as failure:
                print(f"{name:28} failed: {failure}", flush=True)
                continue
            missing, extra = differences(peer.results, ours.results)
            verdict = f"WRONG, not counted: {missing} missing, {extra} too many" if missing or extra else "right"
            if not peer.warm:
                peer.warm = [peer.cold - run_validator(commands[name], HERE / "no-targets.ttl", data).cold]
                verdict += "; warm is an estimate, by subtraction"
            print(f"{name + ' ' + peer.version:28} {peer.cold:7.3f} s  warm {min(peer.warm):7.3f} s  {verdict}", flush=True)
            if not missing and not extra:
                right.append(peer)
        if not right:
            sys.exit("no peer gave the right results")
        return {
            "file to report": min(peer.cold for peer in right) / ours.cold,
            "warm": min(min(peer.warm) for peer in right) / min(ours.warm),
        }

    def validate_with_ontic(self, shapes: Path, data: Path) -> Validation:
        reports: list[bytes] = []
        command = [str(self.binary), "validate", "--shapes", str(shapes), str(data), "--format", "json"]

        def from_files() -> None:
            reports.append(subprocess.run(command, capture_output=True, check=False).stdout)  # Violations are exit status 1.

        cold = min(self.engines.seconds(from_files) for _ in range(RUNS))
        with self.engines.Ontic(self.binary) as server:
            server.load(data)
            request = "POST", "/v1/datasets/bench/validate", shapes.read_bytes(), "text/turtle", "application/json"
            warm = [self.engines.seconds(lambda: reports.append(server.connect().call(*request))) for _ in range(RUNS)]

        with (self.shared / "shacl/expected-counts.tsv").open() as table:
            rows = [row for row in csv.DictReader(table, delimiter="\t") if row["component"]]
        expected = {(row["source_shape"], "http://www.w3.org/ns/shacl#" + row["component"]): int(row["results"]) for row in rows}
        for report in reports:
            results: list[Result] = [(r["focusNode"], r["shape"], r["component"]) for r in json.loads(report)["results"]]
            if dict(Counter(result[1:] for result in results)) != expected:
                sys.exit("Ontic's results are not the expected ones")
        return Validation("", cold, warm, results)

    def load(self, data_name: str) -> Ratios:
        data = self.unpack(data_name)
        command = jena.command(HERE / "JenaJobs.java")
        with tempfile.TemporaryDirectory() as folder:
            peer = json.loads(output_of(*command, "load", folder, data))
        with self.engines.Ontic(self.binary) as server:
            start = time.perf_counter()
            server.load(data)
            seconds = time.perf_counter() - start
            count = b"SELECT (COUNT(*) AS ?n) {?s ?p ?o}"
            triples = int(
                server.connect().call("POST", server.sparql_path, count, "application/sparql-query", "text/csv").split()[1]
            )
        if triples != peer["triples"]:
            sys.exit(f"Ontic has {triples} triples, and Jena {peer['triples']}")
        print(f"{triples} triples: Jena {peer['version']} with TDB2 {peer['seconds']:.2f} s, Ontic {seconds:.2f} s")
        return {"load": peer["seconds"] / seconds}

    def query(self, data_name: str, folder: str) -> Ratios:
        data, files = self.unpack(data_name), sorted((self.shared / folder).glob("*.rq"))
        if not files:
            sys.exit(f"{self.shared / folder} has no .rq files")
        rows = csv.reader(output_of(*jena.command(HERE / "JenaQueries.java"), data, *files).splitlines(), delimiter="\t")
        peers: dict[str, Timings] = {"Jena": {Path(file): (float(seconds), int(count)) for file, seconds, count in rows}}
        peers["Oxigraph"] = self.engines.oxigraph_queries(data, files)
        servers: dict[str, Timings] = {}
        for name, engine in ("Virtuoso", self.engines.Virtuoso()), ("Ontic", self.engines.Ontic(self.binary)):
            with engine as server:
                server.load(data)
                servers[name] = server.time_queries(files)
        ours = servers.pop("Ontic")
        ratios = [self.compare_query(file, ours, peers | servers) for file in files]
        print(f"Ontic: {1e3 * statistics.geometric_mean(ours[file][0] for file in files):.3f} ms; worst query {min(ratios):.2f}x")
        return {"geometric mean": statistics.geometric_mean(ratios)}

    def compare_query(self, file: Path, ours: Timings, peers: dict[str, Timings]) -> float:
        """A peer counts if it has as many rows as Ontic. The run ends if more peers agree on another number."""
        if file not in ours:
            sys.exit(f"Ontic failed on {file.name}")
        seconds, rows = ours[file]
        answers = {name: timings[file] for name, timings in peers.items() if file in timings}
        votes = Counter(count for _, count in answers.values())
        if max(votes.values(), default=0) > votes[rows]:
            sys.exit(f"{file.name}: Ontic has {rows} rows, and the peers' seconds and rows are {answers}")
        right = [(answer[0], name) for name, answer in answers.items() if answer[1] == rows]
        best, fastest = min(right, default=(float(self.engines.LIMIT_S), "UNCONFIRMED"))
        others = "".join(f"; {name} has {count} rows, not {rows}" for name, (_, count) in answers.items() if count != rows)
        print(
            f"{file.stem:20} {1e3 * seconds:9.3f} ms  best peer {1e3 * best:9.3f} ms  {best / seconds:7.2f}x  {fastest}{others}"
        )
        return best / seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--ontic", type=Path, required=True, help="the binary to measure")
    parser.add_argument(
        "--shared", type=Path, default=HERE.parents[2] / "shared/bench", help="the folder with compare.py and the data"
    )
    names = parser.add_subparsers(dest="job", required=True)
    names.add_parser("shacl").add_argument("--only", default="", help="a regular expression that picks peers by name")
    for job in (names.add_parser("load"), query := names.add_parser("query")):
        job.add_argument("data_name", choices=["bsbm-1m", "lubm-10"])
    query.add_argument("folder", help="of .rq files, relative to --shared")
    options = vars(parser.parse_args())
    jobs = Jobs(options.pop("shared").resolve(), options.pop("ontic").resolve())
    ratios: Ratios = getattr(jobs, options.pop("job"))(**options)
    print("; ".join(f"{label} {ratio:.2f}x" for label, ratio in ratios.items()), f"(target {TARGET}x)")
    sys.exit(min(ratios.values()) < TARGET)


if __name__ == "__main__":
    main()
