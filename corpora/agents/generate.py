"""Runs real agents with a scripted model, each in a sandbox with only a loopback network, and keeps what they write."""

import argparse
import shutil
import subprocess
from pathlib import Path

from corpora.capture import install, interpreter

HERE = Path(__file__).parent
REQUIREMENTS = {
    "tasks": [],
    "mini-1": ["mini-swe-agent==1.17.5"],
    "mini-2": ["mini-swe-agent==2.4.6"],
    "openhands": ["openhands-sdk==1.58.2", "openhands-tools==1.58.2"],
    "inspect": ["inspect-ai==0.3.299", "openai"],
    "harbor": ["harbor==0.26.0"],
}
PATH = "/opt/bin:/opt/python/bin:/usr/bin:/bin"
VARIABLES = {
    "PATH": PATH,
    "PYTHONPATH": "/opt/site-packages:/opt/project",
    "PYTHONPYCACHEPREFIX": "/opt/bytecode",
    "LD_LIBRARY_PATH": "/opt/python/lib",
    "HOME": "/tmp",
    "LANG": "C.UTF-8",
    "OPENAI_API_KEY": "none",
    "ANY_API_KEY": "none",
    "LITELLM_LOCAL_MODEL_COST_MAP": "True",
    "HARBOR_TELEMETRY": "off",
}


def run(agent: str, cache: Path) -> None:
    python = interpreter("3.12")
    packages = install(python, [*REQUIREMENTS[agent], "pytest==8.4.2"], cache / agent)
    out = HERE if agent == "tasks" else HERE / agent
    if agent != "tasks":
        shutil.rmtree(out, ignore_errors=True)
    programs, bytecode = cache / "bin", cache / f"{agent}-bytecode"
    for folder in (out, programs, bytecode):
        folder.mkdir(exist_ok=True)
    # A login shell forgets the variables, and other packages' plugins would show in pytest's header.
    variables = "PYTHONPATH=/opt/site-packages:/opt/project PYTEST_DISABLE_PLUGIN_AUTOLOAD=1"
    start = f"export {variables}; exec /opt/python/bin/python"
    for name, call in {"pytest": "-m pytest", "harbor": "-c 'from harbor.cli.main import app; app()'"}.items():
        (programs / name).write_text(f'#!/bin/sh\n{start} {call} "$@"\n')
        (programs / name).chmod(0o755)
    (programs / "profile").write_text(f"export PATH={PATH} PS1='$ '\n")

    read_only = {"/usr": "/usr", "/bin": "/bin", "/lib": "/lib", "/lib64": "/lib64", "/etc/passwd": "/etc/passwd"}
    read_only |= {str(python.parents[1]): "/opt/python", str(packages): "/opt/site-packages", str(programs): "/opt/bin"}
    read_only |= {str(HERE.parent): "/opt/project/corpora", str(programs / "profile"): "/etc/profile"}
    command = ["bwrap", "--unshare-all", "--hostname", "sandbox", "--clearenv", "--dev", "/dev", "--proc", "/proc"]
    command += ["--dir", "/tmp", "--dir", "/testbed", "--chdir", "/tmp"]
    command += ["--bind", str(out), "/out", "--bind", str(bytecode), "/opt/bytecode"]
    command += [word for source, place in read_only.items() for word in ("--ro-bind-try", source, place)]
    command += [word for name, value in VARIABLES.items() for word in ("--setenv", name, value)]
    subprocess.run([*command, "python", "-m", "corpora.agents.drivers", agent], check=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", default="", help="run only the agents with this text in their name")
    parser.add_argument("--cache", type=Path, default=Path.home() / ".cache" / "testsift-corpora", help="for pip")
    args = parser.parse_args()
    for agent in filter(lambda name: args.only in name, REQUIREMENTS):
        print(agent, flush=True)
        run(agent, args.cache / "agents")
