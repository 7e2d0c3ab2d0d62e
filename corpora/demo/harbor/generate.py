"""Generates the demo's Harbor jobs: tasks/ and jobs/, by running the real Harbor on three tiny tasks.

    pip install harbor==0.26.0 pytest
    python corpora/demo/harbor/generate.py

A temporary folder stands in for each container, and the agent `scripted` writes a fixed answer.
"""

import asyncio
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from harbor.agents.base import BaseAgent
from harbor.environments.base import BaseEnvironment, ExecResult

HERE = Path(__file__).resolve().parent
CONTAINER_PATH = re.compile(r"(?<![\w./-])/(?=(?:app|logs|solution|tests)\b)")

TEST_SH = """#!/bin/bash
cd /app
python -m pytest -rA -p no:cacheprovider --rootdir /tests /tests/test_outputs.py
if [ $? -eq 0 ]; then echo 1; else echo 0; fi > /logs/verifier/reward.txt
"""

# For each task: the solution, the scripted agent's answer, and a test for each step.
TASKS = {
    "slugify": (
        'import re\n\ndef slug(text):\n    return re.sub(r"[^a-z0-9]+", "-", text.lower()).strip("-")\n',
        'def slug(text):\n    return text.lower().replace(" ", "-")\n',
        [{"lowers": 'slug("Hi") == "hi"', "drops_marks": 'slug("a, b!") == "a-b"'}],
    ),
    "leap-years": (
        "def leap(year):\n    return year % 4 == 0 and (year % 100 != 0 or year % 400 == 0)\n",
        "from calendar import isleap as leap\n",
        [{"2024": "leap(2024)", "1900": "not leap(1900)", "2000": "leap(2000)"}],
    ),
    "invoice": (
        "def total(cents):\n    return sum(cents)\n\ndef tax(cents):\n    return (cents * 19 + 50) // 100\n",
        "def total(cents):\n    return sum(cents)\n\ndef tax(cents):\n    return cents * 19 // 100\n",
        [{"total": "total([150, 250]) == 400"}, {"tax_rounds_half_up": "tax(250) == 48"}],
    ),
}


class Folder(BaseEnvironment):  # type: ignore[misc]
    """Runs commands on this machine, with the container's paths moved into a temporary folder."""

    @staticmethod
    def type() -> str:
        return "folder"

    def _validate_definition(self) -> None:
        pass

    async def start(self, force_build: bool) -> None:
        self.root = Path(tempfile.mkdtemp(prefix="box", dir=Path.cwd()))
        for folder in ("app", "logs/agent", "logs/verifier", "logs/artifacts"):
            (self.root / folder).mkdir(parents=True)

    async def stop(self, delete: bool) -> None:
        shutil.rmtree(self.root)

    def moved(self, text: object) -> str:
        return CONTAINER_PATH.sub(f"{self.root}/", str(text))

    async def upload_file(self, source_path: Path | str, target_path: str) -> None:
        write(Path(self.moved(target_path)), self.moved(Path(source_path).read_text()))

    async def upload_dir(self, source_dir: Path | str, target_dir: str) -> None:
        for file in filter(Path.is_file, Path(source_dir).rglob("*")):
            await self.upload_file(file, f"{target_dir}/{file.relative_to(source_dir)}")

    async def download_file(self, source_path: str, target_path: Path | str) -> None:
        shutil.copy(self.moved(source_path), target_path)

    async def download_dir(self, source_dir: str, target_dir: Path | str) -> None:
        shutil.copytree(self.moved(source_dir), target_dir, dirs_exist_ok=True)

    async def exec(self, command: str, *_: Any, **__: Any) -> ExecResult:
        shell = ["bash", "-c", self.moved(command)]
        ran = await asyncio.to_thread(subprocess.run, shell, cwd=self.root, capture_output=True, text=True)
        return ExecResult(stdout=ran.stdout, stderr=ran.stderr, return_code=ran.returncode)


class Scripted(BaseAgent):  # type: ignore[misc]
    """Writes a fixed answer, which is right for one task of the three."""

    @staticmethod
    def name() -> str:
        return "scripted"

    def version(self) -> str:
        return "1"

    async def setup(self, environment: BaseEnvironment) -> None:
        pass

    async def run(self, instruction: str, environment: BaseEnvironment, context: object) -> None:
        await environment.exec(saving(next(answer for name, (_, answer, _) in TASKS.items() if name in instruction)))


def saving(code: str) -> str:
    return f"cat > /app/answer.py <<'END'\n{code}END\n"


def write(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def write_task(task: Path, solution: str, steps: list[dict[str, str]]) -> None:
    names = [f"step-{number}" for number in range(1, len(steps) + 1)] if len(steps) > 1 else []
    listed = "".join(f'\n[[steps]]\nname = "{name}"\n' for name in names)
    write(task / "task.toml", f'schema_version = "1.0"\n\n[task]\nname = "demo/{task.name}"\n{listed}')
    write(task / "environment/Dockerfile", "FROM python:3.12\nRUN pip install pytest\nWORKDIR /app\n")
    for folder, tests in zip([task / "steps" / name for name in names] or [task], steps, strict=True):
        write(folder / "instruction.md", f"Solve {task.name} in answer.py.\n")
        write(folder / "solution/solve.sh", f"#!/bin/bash\n{saving(solution)}")
        write(folder / "tests/test.sh", TEST_SH)
        functions = "".join(f"\n\ndef test_{name}():\n    assert answer.{check}\n" for name, check in tests.items())
        write(folder / "tests/test_outputs.py", "import answer\n" + functions.replace("answer.not ", "not answer."))


def main() -> None:
    with tempfile.TemporaryDirectory() as work:
        for name, (solution, _, steps) in TASKS.items():
            write_task(Path(work, "tasks", name), solution, steps)
        environment = os.environ | {
            "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
            "PYTHONPATH": str(HERE),
            "PYTHONDONTWRITEBYTECODE": "1",
            "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
            "HARBOR_TELEMETRY": "0",
            "LITELLM_LOCAL_MODEL_COST_MAP": "True",
        }
        for job, agent in {"oracle": {"name": "oracle"}, "agent": {"import_path": "generate:Scripted"}}.items():
            config = {
                "job_name": job,
                "agents": [agent],
                "environment": {"import_path": "generate:Folder"},
                "datasets": [{"path": "tasks"}],
            }
            write(Path(work, "job.json"), json.dumps(config))
            subprocess.run(["harbor", "run", "-c", "job.json", "-y", "-q"], cwd=work, env=environment, check=True)
        for kept in ("tasks", "jobs"):
            shutil.rmtree(HERE / kept, ignore_errors=True)
            for file in filter(Path.is_file, Path(work, kept).rglob("*")):
                text = re.sub(rf"{re.escape(work)}/box\w+", "", file.read_text()).replace(work, "/demo")
                write(HERE / file.relative_to(work), text.replace(sys.prefix, "/usr/local"))


if __name__ == "__main__":
    main()
