from tests.servers import wait_until


def test_a_request_id_is_echoed_and_logged(tiny_server, dwell_file):
    headers = {"X-Request-ID": "radar-7"}
    answer = tiny_server.http.post("/v1/classify", content=dwell_file, headers=headers)
    assert answer.headers["X-Request-ID"] == "radar-7"
    (line,) = wait_until(
        lambda: [line for line in tiny_server.logs() if line.get("request_id") == "radar-7"]
    )
    assert (line["method"], line["route"], line["status"]) == ("POST", "/v1/classify", 200)


def test_a_client_s_text_reaches_no_log_or_metric(tiny_server):
    headers = {"X-Request-ID": '"}{marker', **tiny_server.admin}
    for path in ("/marker?marker", "/v1/models/marker/activate"):
        answer = tiny_server.http.post(path, headers=headers)
        assert answer.status_code == 404
        assert list(answer.json()) == ["error"]
    assert "marker" not in tiny_server.http.get("/metrics").text + tiny_server.log_file.read_text()


def test_server_timing_names_the_stages(tiny_server, dwell_file):
    header = tiny_server.http.post("/v1/classify", content=dwell_file).headers["Server-Timing"]
    stages = dict(part.split(";dur=") for part in header.split(", "))
    assert list(stages) == ["receive", "read", "front_end", "network", "render", "total"]
    total_ms = float(stages.pop("total"))
    assert 0 < sum(map(float, stages.values())) <= total_ms


def test_the_reference_loads_only_this_service_s_files(tiny_server):
    page = tiny_server.http.get("/docs").text
    assert "://" not in page
    for name in ("docs/swagger-ui-bundle.js", "docs/swagger-ui.css", "openapi.json"):
        assert name in page
        assert tiny_server.http.get(name).status_code == 200
