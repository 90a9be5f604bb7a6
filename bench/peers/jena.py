"""Fetches the release of Apache Jena that pom.xml names, and runs Java programs on it."""

import hashlib
import os
import subprocess
from pathlib import Path

HERE = Path(__file__).resolve().parent


def command(source: Path) -> list[str]:
    """Returns the command that runs a Java source file, which is compiled first so that no job waits for that."""
    pom = HERE / "pom.xml"
    cache = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "ontic-bench"
    build = cache / hashlib.sha256(pom.read_bytes() + source.read_bytes()).hexdigest()[:16]
    jars = build / "classpath.txt"
    if not (build / f"{source.stem}.class").exists():
        subprocess.run(["mvn", "-q", "-B", "-f", pom, "dependency:build-classpath", f"-Dmdep.outputFile={jars}"], check=True)
        subprocess.run([jdk_program("javac"), "-cp", jars.read_text(), "-d", build, source], check=True)
    return [jdk_program("java"), "-Xmx6g", "-XX:+UseParallelGC", "-cp", f"{build}{os.pathsep}{jars.read_text()}", source.stem]


def jdk_program(name: str) -> str:
    home = os.environ.get("JAVA_HOME")
    return str(Path(home, "bin", name)) if home else name
