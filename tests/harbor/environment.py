"""The sandbox of `corpora/agents` as the example's container."""

import shutil

from corpora.agents.in_place import InPlace
from corpora.agents.shop import ROOT


class Example(InPlace):
    """Takes the Dockerfile's steps from `COPY` on. The sandbox already has Python and pytest."""

    async def start(self, force_build: bool) -> None:
        await super().start(force_build)
        await self.exec(f"find {ROOT} -mindepth 1 -delete")
        shutil.copytree(self.environment_dir / "repo", ROOT, dirs_exist_ok=True)
        built = await self.exec((self.environment_dir / "Dockerfile").read_text().rpartition("\nRUN ")[2])
        if built.return_code:
            raise RuntimeError(built.stderr)
