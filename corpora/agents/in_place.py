"""An environment for Harbor that runs each command where Harbor itself runs, which is already a sandbox."""

import asyncio
import os
import shutil
from pathlib import Path
from typing import Any

from harbor.environments.base import BaseEnvironment, ExecResult

from corpora.agents import shop


class InPlace(BaseEnvironment):  # type: ignore[misc]
    @staticmethod
    def type() -> str:
        return "in-place"

    def _validate_definition(self) -> None:
        pass

    async def start(self, force_build: bool) -> None:
        shop.reset()
        await self.exec("rm -rf /logs /tests; mkdir -p /logs/agent /logs/verifier /logs/artifacts")

    async def stop(self, delete: bool) -> None:
        await self.exec("tmux kill-server")

    async def upload_file(self, source_path: Path | str, target_path: Path | str) -> None:
        shutil.copy(source_path, target_path)

    async def upload_dir(self, source_dir: Path | str, target_dir: Path | str) -> None:
        shutil.copytree(source_dir, target_dir, dirs_exist_ok=True)

    download_file = upload_file
    download_dir = upload_dir

    async def exec(self, command: str, cwd: str | None = None, env: dict[str, str] | None = None, **_: Any) -> Any:
        pipes = {"stdout": asyncio.subprocess.PIPE, "stderr": asyncio.subprocess.PIPE}
        options: dict[str, Any] = {"cwd": cwd or shop.ROOT, "env": {**os.environ, **(env or {})}, **pipes}
        process = await asyncio.create_subprocess_exec("bash", "-c", command, **options)
        out, err = await process.communicate()
        return ExecResult(stdout=out.decode(), stderr=err.decode(), return_code=process.returncode)
