"""Times one of the SHACL validators that Python can call, and prints one JSON object.

validators.py NAME SHAPES DATA WARM_RUNS

The object has the validator's `version`, the seconds from the files to the first report (`cold`), those of
each report on the data in memory (`warm`), and the `results` of the last. The start of Python and the
imports are not timed, and neither is turning a report into `results`.
"""

import importlib.metadata
import json
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import pyrudof
import pyshacl_turbo
import rdflib
import rdflib_turbo
import shacl
import shifty
from rdflib.namespace import SH

# A result is the IRIs of a focus node, a source shape and a constraint component. It is the focus node alone
# from an interface that gives no SHACL report.
Result = tuple[str, ...]

# Calling it validates. Its results are converted only as they are read.
Validate = Callable[[], Iterable[Result]]

# No further warm run starts after this long.
WARM_BUDGET_SECONDS = 6


def iri(term: object) -> str:
    return str(term).strip("<>")


def results_in(report: rdflib.Graph) -> Iterator[Result]:
    for result in report.objects(None, SH.result):
        yield tuple(iri(report.value(result, p)) for p in (SH.focusNode, SH.sourceShape, SH.sourceConstraintComponent))


def open_pyshacl_turbo(shapes: Path, data: Path) -> Validate:
    program = pyshacl_turbo.compile_shapes(str(shapes))
    dataset = rdflib_turbo.Dataset().parse(str(data))
    return lambda: results_in(program.validate(dataset)[1])


def open_shifty(shapes: Path, data: Path) -> Validate:
    return lambda: results_in(shifty.validate(data, shapes, graph_mode="data", infer=False, sort_results=False)[1])


def open_shifty_session(shapes: Path, data: Path) -> Validate:
    session = shifty.EvidenceSession(shapes, data, graph_mode="data", infer=False)
    return lambda: ((iri(pair.focus),) for pair in session.find_failures()[1])


def open_shacl(shapes: Path, data: Path) -> Validate:
    program = shacl.Shapes.from_file(str(shapes))
    return lambda: ((iri(r.focus_node), iri(r.source_shape), r.component_iri) for r in program.validate_file(str(data)).results)


def open_rudof(shapes: Path, data: Path) -> Validate:
    session = pyrudof.Rudof(pyrudof.RudofConfig())
    session.read_data(data)
    session.read_shacl(shapes)
    return lambda: ((iri(r.focus_node), iri(r.source_shape), iri(r.constraint_component)) for r in session.validate_shacl())


@dataclass(frozen=True)
class Validator:
    package: str
    open: Callable[[Path, Path], Validate]
    # A validator that parses the file at each call has no warm time.
    keeps_data: bool


VALIDATORS = {
    "shacl": Validator("shacl", open_shacl, keeps_data=False),
    "pyshifty": Validator("pyshifty", open_shifty, keeps_data=False),
    "pyshifty-session": Validator("pyshifty", open_shifty_session, keeps_data=True),
    "pyshacl-turbo": Validator("pyshacl-turbo", open_pyshacl_turbo, keeps_data=True),
    "pyrudof": Validator("pyrudof", open_rudof, keeps_data=True),
}


def main(name: str, shapes: str, data: str, warm_runs: str) -> None:
    validator = VALIDATORS[name]
    start = time.perf_counter()
    validate = validator.open(Path(shapes), Path(data))
    opened = time.perf_counter()
    results = validate()
    end = time.perf_counter()
    cold = end - start

    warm = [end - opened] if validator.keeps_data else []
    while validator.keeps_data and len(warm) < int(warm_runs) and sum(warm) < WARM_BUDGET_SECONDS:
        start = time.perf_counter()
        results = validate()
        warm.append(time.perf_counter() - start)
    version = importlib.metadata.version(validator.package)
    json.dump({"version": version, "cold": cold, "warm": warm, "results": list(results)}, sys.stdout)


if __name__ == "__main__":
    main(*sys.argv[1:])
