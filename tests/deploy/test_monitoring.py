import io
import json
import re
import subprocess
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx
import numpy as np
import yaml

from coastlock.dwell.write import npz_bytes
from tests.atlas.made import SITE
from tests.scans.rig import REPOSITORY, dwell_file, ended, free_port, post_until_accepted, tool
from tests.servers import Server, wait_until
from tests.tiny_models import write_tiny_model

CONFIG = REPOSITORY / "docker" / "prometheus" / "prometheus.yml"
RULES = CONFIG.with_name("alerts.yml")
DASHBOARD = REPOSITORY / "docker" / "grafana" / "coastlock.json"


def promtool(*arguments, text=None):
    ran = subprocess.run([tool("promtool"), *arguments], input=text, capture_output=True, text=True)
    assert ran.returncode == 0, ran.stdout + ran.stderr


def test_promtool_passes_the_configuration_and_its_rules():
    promtool("check", "config", CONFIG)


def test_each_alert_fires_when_it_should_and_none_when_all_is_well():
    cases = Path(__file__).with_name("alerts_test.yml")
    promtool("test", "rules", cases)
    assert set(re.findall(r"alert: (\w+)", RULES.read_text())) == set(
        re.findall(r'alertname="(\w+)"', cases.read_text())
    )


@contextmanager
def prometheus(folder, port, target):
    """With the shipped configuration, but for its targets and its pace. Gives a query function."""
    config = yaml.safe_load(CONFIG.read_text())
    job = config["scrape_configs"][0] | {"static_configs": [{"targets": [target]}]}
    config |= {"scrape_configs": [job], "rule_files": [str(RULES)]}
    config["global"]["scrape_interval"] = "1s"
    (folder / "prometheus.yml").write_text(yaml.safe_dump(config))
    command = [tool("prometheus"), f"--web.listen-address=127.0.0.1:{port}"]
    command += ["--config.file=prometheus.yml", "--storage.tsdb.path=series"]

    def query(expression):
        url = f"http://127.0.0.1:{port}/api/v1/query"
        answer = httpx.get(url, params={"query": expression}, trust_env=False, verify=False)
        return answer.raise_for_status().json()["data"]["result"]

    with subprocess.Popen(command, cwd=folder, stderr=subprocess.DEVNULL) as process:
        try:
            yield query
        finally:
            process.kill()


def test_prometheus_scrapes_every_metric_of_the_dashboard_and_the_alerts(tmp_path):
    write_tiny_model(tmp_path / "store" / "1")
    with Server(tmp_path, model_store=tmp_path / "store", api_key="key") as server:
        radar = SITE | {"range_km": 1500 + 10 * np.arange(6), "azimuth_deg": np.arange(4)}
        placed = npz_bytes(dict(np.load(io.BytesIO(dwell_file(0)))) | radar)
        server.http.post("/v1/register", content=placed).raise_for_status()
        ended(server.http, post_until_accepted(server.http, [dwell_file(1)], "key"))
        promtool("check", "metrics", text=server.http.get("/metrics").text)

        with prometheus(tmp_path, free_port(), f"127.0.0.1:{server.port}") as query:

            def scraped():
                with suppress(httpx.HTTPError):
                    return query('up{job="coastlock"} == 1')

            wait_until(scraped, timeout_s=60)
            stored = {each["metric"]["__name__"] for each in query('{job="coastlock"}')}
            named = set(re.findall(r"coastlock_\w+", DASHBOARD.read_text() + RULES.read_text()))
            assert len(named) > 20
            assert named <= stored
            assert query("coastlock_dwells_total")[0]["value"][1] == "2"
            for panel in json.loads(DASHBOARD.read_text())["panels"]:
                for target in panel["targets"]:
                    query(target["expr"])  # a mistake in one is a 400
