"""Compares Ontic's OWL 2 RL closure with owlrl's, and times it beside other reasoners.

reasoners.py --ontic BINARY agree [gist|fibo|brick]...
reasoners.py --ontic BINARY time [--only REGEX] [--patience SECONDS]
"""

import argparse
import re
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from pathlib import Path

import owlrl
import rdflib
import reasonable

import jena

Triple = tuple[rdflib.term.Node, rdflib.term.Node, rdflib.term.Node]

HERE = Path(__file__).resolve().parent
ONTOLOGIES = {"gist": ["gist/data"], "fibo": ["fibo/data"], "brick": ["brick/shapes/Brick.ttl", "brick/data/soda_brick.ttl"]}
BUILT_IN = tuple(str(namespace) for namespace in (rdflib.RDF, rdflib.RDFS, rdflib.OWL, rdflib.XSD))
REFLEXIVE = {rdflib.OWL.sameAs, rdflib.OWL.equivalentClass, rdflib.OWL.equivalentProperty}
REFLEXIVE |= {rdflib.RDFS.subClassOf, rdflib.RDFS.subPropertyOf}
TARGET_RATIO = 10


def run(*command: str | Path) -> bytes:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout


def convert(ontic: Path, sources: list[Path], target: Path) -> Path:
    target.write_bytes(run(ontic, "convert", *sources, "--to", "ntriples"))
    return target


def comparable(graph: rdflib.Graph) -> set[Triple]:
    """Leaves out blank nodes, whose labels differ, and what Ontic does not store: triples that RDF forbids, that
    everything is the same as itself, and what holds of the built-in vocabulary in every graph. Also leaves out that
    a class or a property is below or equivalent to itself, where owlrl departs from the rules: it does not draw that
    from a cycle, and does draw it from rdf:Property."""
    return {
        (s, p, o)
        for s, p, o in graph
        if isinstance(s, rdflib.URIRef)
        and not isinstance(p, rdflib.BNode)
        and not isinstance(o, rdflib.BNode)
        and not (p in REFLEXIVE and s == o)
        and not (str(s).startswith(BUILT_IN) and str(o).startswith(BUILT_IN))
    }


def agree(ontic: Path, name: str, data: Path) -> bool:
    closure = run(ontic, "query", "--owl", "--data", data, "--format", "ntriples", "CONSTRUCT WHERE { ?s ?p ?o }")
    ours, graph = comparable(rdflib.Graph().parse(data=closure, format="nt")), rdflib.Graph().parse(data)
    asserted = len(comparable(graph))
    owlrl.DeductiveClosure(owlrl.OWLRL_Semantics, axiomatic_triples=False, datatype_axioms=False).expand(graph)
    theirs = comparable(graph)
    print(f"{name}: {asserted} asserted, {len(ours & theirs) - asserted} inferred by both")
    for who, triples in (("Ontic", ours - theirs), ("owlrl", theirs - ours)):
        for predicate, count in Counter(p for _, p, _ in triples).most_common():
            s, _, o = min(t for t in triples if t[1] == predicate)
            print(f"  only {who}: {count} with {predicate}, such as {s} and {o}")
    return ours == theirs


def seconds_of(*command: str | Path) -> float:
    times = []
    for _ in range(3):
        start = time.perf_counter()
        run(*command)
        times.append(time.perf_counter() - start)
    return min(times)


def time_reasonable(data: Path) -> float:
    reasoner = reasonable.PyReasoner()
    reasoner.load_file(str(data))
    start = time.perf_counter()
    reasoner.reason()
    return time.perf_counter() - start


def time_jena(data: Path, patience: float) -> float:
    """Returns patience if Jena takes longer."""
    with subprocess.Popen([*jena.command(HERE / "JenaReasoner.java"), data], stdout=subprocess.PIPE, text=True) as process:
        assert process.stdout is not None
        if process.stdout.readline() != "loaded\n":
            sys.exit("Jena did not load the data")
        timer = threading.Timer(patience, process.kill)
        timer.start()
        line = process.stdout.readline()
        if not line and timer.is_alive() and not timer.finished.wait(1):
            sys.exit("Jena failed")
        timer.cancel()
        return float(line or patience)


def compare_times(ontic: Path, data: Path, only: str, patience: float) -> bool:
    load = seconds_of(ontic, "query", "--data", data, "ASK {}")
    own = seconds_of(ontic, "query", "--owl", "--data", data, "ASK {}") - load
    print(f"ontic       {own:7.2f} s, after {load:.2f} s to read the file", flush=True)
    fastest = float("inf")
    for name, measure in (("reasonable", lambda: time_reasonable(data)), ("jena", lambda: time_jena(data, patience))):
        if re.search(only, name):
            seconds = measure()
            fastest = min(fastest, seconds)
            print(f"{name:11} {seconds:7.2f} s{' or more' if seconds == patience else ''}: {seconds / own:.1f}x", flush=True)
    return fastest >= TARGET_RATIO * own


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--ontic", type=lambda text: Path(text).resolve(), required=True)
    parser.add_argument("--shared", type=Path, default=HERE.parents[2] / "shared")
    parser.add_argument("--only", default="")
    parser.add_argument("--patience", type=float, default=300)
    parser.add_argument("job", choices=["agree", "time"])
    parser.add_argument("names", nargs="*", default=list(ONTOLOGIES))
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        data = Path(folder, "data.ttl")  # N-Triples, under a name that reasonable reads
        if args.job == "time":
            convert(args.ontic, [args.shared / "bench/data" / name for name in ("univ-bench.owl", "lubm-10.ttl.zst")], data)
            return 0 if compare_times(args.ontic, data, args.only, args.patience) else 1
        verdicts = []
        for name in args.names:
            convert(args.ontic, [args.shared / "real" / path for path in ONTOLOGIES[name]], data)
            verdicts.append(agree(args.ontic, name, data))
        return 0 if all(verdicts) else 1


if __name__ == "__main__":
    sys.exit(main())
