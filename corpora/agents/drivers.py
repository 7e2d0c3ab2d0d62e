"""Runs one agent on the task, in the sandbox that `generate.py` makes: `python -m corpora.agents.drivers AGENT`."""

import contextlib
import json
import subprocess
import sys
from pathlib import Path
from typing import Any

from corpora.agents import model, shop

OUT = Path("/out")
# Each of the scripted model's replies then costs 0.012 dollars.
PRICES = {"input_cost_per_token": 0.0001, "output_cost_per_token": 0.0002}


def write(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def write_rows(path: Path, rows: list[dict[str, Any]]) -> None:
    write(path, "".join(json.dumps(row) + "\n" for row in rows))


def mini(version: str) -> None:
    """The trajectories go in one tree, and the logs in another under another name."""
    import litellm.cost_calculator
    import yaml
    from minisweagent import package_dir
    from minisweagent.agents.default import DefaultAgent
    from minisweagent.environments.local import LocalEnvironment
    from minisweagent.models.litellm_model import LitellmModel

    litellm.register_model({"scripted-1": {**PRICES, "litellm_provider": "openai"}})
    settings = {"model_name": model.NAME, "model_kwargs": {"api_base": model.serve(f"mini-{version}")}}
    if version == "2":
        shipped = yaml.safe_load((package_dir / "config/mini.yaml").read_text())
        settings["observation_template"] = shipped["model"]["observation_template"]
    terms = {"system_template": "Mend the shop.", "instance_template": "{{task}}", "step_limit": shop.STEP_LIMIT}
    if version == "1":
        shipped = yaml.safe_load((package_dir / "config/default.yaml").read_text())
        terms["action_observation_template"] = shipped["agent"]["action_observation_template"]
    for instance in shop.SCRIPTS:
        shop.reset()
        agent = DefaultAgent(LitellmModel(**settings), LocalEnvironment(cwd=str(shop.ROOT)), **terms)
        path = OUT / f"output/batch/{instance}/{instance}.traj.json"
        try:
            ending = agent.run(shop.prompt(instance))
        except litellm.AuthenticationError as error:
            ending = (type(error).__name__, str(error))
        if version == "1":
            from minisweagent.run.utils.save import save_traj

            save_traj(agent, path, exit_status=ending[0], result=ending[1], instance_id=instance, print_path=False)
        else:
            agent.save(path, {"instance_id": instance})
        patch, log, _ = shop.evaluate()
        folder = OUT / f"logs/run_evaluation/mini-{version}/scripted-1/{instance}"
        write(folder / "patch.diff", patch)
        write(folder / "test_output.txt", log)


def openhands() -> None:
    """The SDK writes the events. The rows around them have the keys that OpenHands' benchmark scripts write."""
    from openhands.sdk import LLM, Agent, Conversation, Tool
    from openhands.tools.terminal import TerminalTool

    address = model.serve("openhands")
    rows, evaluated = [], []
    for instance in shop.SCRIPTS:
        shop.reset()
        llm = LLM(model=model.NAME, base_url=address, api_key="none", num_retries=0, **PRICES)
        tools = [Tool(name=TerminalTool.name, params={"terminal_type": "subprocess"})]
        agent = Agent(llm=llm, tools=tools)
        talk = Conversation(agent, workspace=str(shop.ROOT), max_iteration_per_run=shop.STEP_LIMIT, visualizer=None)
        talk.send_message(shop.prompt(instance))
        with contextlib.suppress(Exception):
            talk.run()
        # The system prompt and the tools' descriptions are OpenHands' own text, and most of the file.
        events = [event.model_dump(mode="json") for event in talk.state.events if event.kind != "SystemPromptEvent"]
        metrics = talk.conversation_stats.get_combined_metrics().model_dump(mode="json")
        talk.close()
        patch, log, resolved = shop.evaluate()
        row = {"instance_id": instance, "metadata": {"llm": {"model": model.NAME}, "max_iterations": shop.STEP_LIMIT}}
        rows.append({**row, "test_result": {"git_patch": patch}, "history": events, "metrics": metrics, "error": None})
        result = {"git_patch": patch, "report": {"resolved": resolved, "empty_generation": not patch}}
        evaluated.append({**row, "test_result": {**result, **({"test_output": log} if patch else {})}})
    write_rows(OUT / "output.jsonl", rows)
    write_rows(OUT / "output.swebench_eval.jsonl", evaluated)


def inspect() -> None:
    import inspect_ai
    from inspect_ai.agent import react
    from inspect_ai.dataset import Sample
    from inspect_ai.log import convert_eval_logs
    from inspect_ai.scorer import Score, accuracy, scorer
    from inspect_ai.solver import solver
    from inspect_ai.tool import bash

    async def reset(state: Any, generate: Any) -> Any:
        shop.reset()
        return state

    async def score(state: Any, target: Any) -> Any:
        patch, log, resolved = shop.evaluate()
        return Score(value="C" if resolved else "I", explanation=log, metadata={"model_patch": patch})

    task = inspect_ai.Task(
        name="shop",
        dataset=[Sample(id=instance, input=shop.prompt(instance)) for instance in shop.SCRIPTS],
        setup=solver(name="reset")(lambda: reset)(),
        solver=react(prompt=None, tools=[bash()]),
        scorer=scorer(metrics=[accuracy()], name="tests")(lambda: score)(),
        sandbox="local",
        message_limit=2 * shop.STEP_LIMIT,
    )
    address = model.serve("inspect")
    options = {"max_samples": 1, "fail_on_error": False, "log_model_api": False, "display": "none"}
    logs = inspect_ai.eval(task, "openai-api/any/scripted-1", address, log_dir=str(OUT / "eval"), **options)
    convert_eval_logs(logs[0].location, "json", str(OUT / "json"))


def harbor() -> None:
    """Terminus 2 writes ATIF. One job is given too little time."""
    for instance in shop.SCRIPTS:
        task = Path("/tmp/tasks") / instance
        write(task / "task.toml", "")
        write(task / "instruction.md", shop.prompt(instance))
        write(task / "environment/Dockerfile", "FROM scratch\n")
        script = f"cd /testbed\ncat >> tests/test_cart.py <<EOF{shop.NEW_TEST}EOF\npytest -rA\n"
        write(task / "tests/test.sh", f"#!/bin/bash\n{script}echo $(($? == 0)) > /logs/verifier/reward.txt\n")
    address = model.serve("terminus")
    jobs = {"patient": ([2, 3, 7], []), "hurried": ([2], ["--agent-timeout-multiplier", "0.1"])}
    for job, (numbers, options) in jobs.items():
        for number in numbers:
            write(Path(f"/tmp/tasks/acme__shop-{number}/task.toml"), "[agent]\ntimeout_sec = 120\n")
        command = ["harbor", "run", "--path", "/tmp/tasks", "--jobs-dir", str(OUT), "--job-name", job, "--yes"]
        command += ["--agent", "terminus-2", "--model", model.NAME, "--n-concurrent", "1", "--quiet", *options]
        command += ["--ak", f"api_base={address}", "--ak", "record_terminal_session=false"]
        command += ["--env", "corpora.agents.in_place:InPlace"]
        subprocess.run(command + [f"--include-task-name=acme__shop-{number}" for number in numbers], check=True)
    for pane in OUT.rglob("*.pane"):
        pane.unlink()


def tasks() -> None:
    write_rows(OUT / "tasks.jsonl", shop.tasks())


if __name__ == "__main__":
    drivers = {"mini-1": lambda: mini("1"), "mini-2": lambda: mini("2")}
    {**drivers, "openhands": openhands, "inspect": inspect, "harbor": harbor, "tasks": tasks}[sys.argv[1]]()
