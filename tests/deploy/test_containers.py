"""What can be shown without a Docker engine.

With REHEARSE_IMAGE=1, the commands run from a new venv, made by the Dockerfile's own COPY and
RUN lines. That downloads every dependency, so by default they run from this one.
"""

import json
import os
import re
import shutil
import socket
import subprocess
import sys
from contextlib import ExitStack, suppress
from pathlib import Path

import httpx
import pytest
import yaml

from tests.scans.rig import (
    REPOSITORY,
    RedisServer,
    dwell_file,
    ended,
    free_port,
    post_until_accepted,
)
from tests.servers import clean_environment, wait_until

DOCKERFILE = (REPOSITORY / "docker" / "Dockerfile").read_text()
SECRETS = {
    name: f"secret{number}"
    for number, name in enumerate(
        re.findall(r"^(\w+)=$", (REPOSITORY / "docker" / "env.example").read_text(), re.M)
    )
}


def compose_config(secrets):
    compose = ["docker-compose"] if shutil.which("docker-compose") else ["docker", "compose"]
    return subprocess.run(
        [*compose, "--env-file", "docker/env.example", "--profile", "gpu", "config"],
        cwd=REPOSITORY,
        env={"PATH": os.environ["PATH"], "HOME": str(Path.home()), **secrets},
        capture_output=True,
        text=True,
    )


@pytest.fixture(scope="module")
def services():
    ran = compose_config(SECRETS)
    assert ran.returncode == 0, ran.stderr
    return yaml.safe_load(ran.stdout)["services"]


def test_compose_accepts_the_file_and_its_mounts_exist(services):
    assert set(services) == {"api", "worker", "worker-gpu", "redis", "prometheus", "grafana"}
    assert [name for name, each in services.items() if "profiles" in each] == ["worker-gpu"]
    assert [name for name, each in services.items() if "healthcheck" not in each] == ["api"]
    assert "HEALTHCHECK" in DOCKERFILE
    mounts = re.findall(r"\./(docker/[^:]+):", (REPOSITORY / "docker-compose.yml").read_text())
    assert len(mounts) == 5
    assert all((REPOSITORY / path).exists() for path in mounts)


@pytest.mark.parametrize("name", SECRETS)
def test_no_password_has_a_default(name):
    ran = compose_config(SECRETS | {name: ""})
    assert ran.returncode != 0
    assert name in ran.stderr


@pytest.fixture
def programs(tmp_path):
    """The folder that holds `coastlock` and `python`."""
    if not os.environ.get("REHEARSE_IMAGE"):
        return Path(sys.executable).parent
    source, venv = tmp_path / "src", tmp_path / "venv"
    source.mkdir()
    for line in DOCKERFILE.partition("AS install-cuda")[0].splitlines():
        verb, _, rest = line.partition(" ")
        if verb == "COPY":
            subprocess.run(["cp", "-R", *rest.split()[:-1], source], cwd=REPOSITORY, check=True)
        elif verb == "RUN":
            subprocess.run(
                ["sh", "-c", rest.replace("/opt/coastlock", str(venv))], cwd=source, check=True
            )
    shutil.rmtree(source)
    return venv / "bin"


def test_the_containers_commands_start_and_pass_their_health_checks(services, programs, tmp_path):
    image_check, image_command = map(json.loads, re.findall(r"CMD (\[.*\])", DOCKERFILE))
    with ExitStack() as stack:
        redis = stack.enter_context(RedisServer(*services["redis"]["command"][2:]))

        closed = stack.enter_context(socket.socket())  # a proxy that refuses every connection
        closed.bind(("127.0.0.1", 0))

        def start(service, port):
            """With the container's folder, port and Redis host turned into this machine's."""

            def local(text):
                text = re.sub(r"redis://(.*)@redis:6379", redis.url.replace("//", r"//\1@"), text)
                return re.sub(r"^/data", f"{tmp_path}/data", re.sub("8000|9100", str(port), text))

            own = {name: local(value) for name, value in service["environment"].items()}
            environment = clean_environment(data_dir=tmp_path / "data", port=port) | own
            command = [programs / "coastlock", *map(local, service.get("command", image_command))]
            process = stack.enter_context(subprocess.Popen(command, env=environment, cwd=tmp_path))
            stack.callback(process.terminate)
            check = service["healthcheck"]["test"][1:] if "healthcheck" in service else image_check
            check = [programs / check[0], *map(local, check[1:])]

            def healthy():
                assert process.poll() is None
                with suppress(httpx.ConnectError):
                    httpx.get(f"http://127.0.0.1:{port}", trust_env=False, verify=False)
                    proxy = {"http_proxy": f"http://127.0.0.1:{closed.getsockname()[1]}"}
                    return subprocess.run(check, env=proxy).returncode == 0

            wait_until(healthy, timeout_s=90)

        start(services["api"], api_port := free_port())
        start(services["worker"], free_port())
        key = {"Authorization": f"Bearer {SECRETS['COASTLOCK_API_KEY']}"}
        url = f"http://127.0.0.1:{api_port}"
        with httpx.Client(base_url=url, headers=key, timeout=60, trust_env=False) as http:
            assert ended(http, post_until_accepted(http, [dwell_file(0)], "1"))["status"] == "done"
