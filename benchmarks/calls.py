"""Ways to send one dwell. Each gives a function that makes the call and returns the time, in
seconds, that the server says it spent in each stage."""

from http.client import HTTPConnection

import numpy as np
import orjson
import tritonclient.http as triton
from tritonclient.utils import np_to_triton_dtype


def stages(server_timing):
    parts = (part.split(";dur=") for part in server_timing.split(", ")) if server_timing else []
    return {name: float(ms) / 1e3 for name, ms in parts}


def posting(port, path, body, headers=None):
    """A ready-made body on a connection that stays open; the answer is read and parsed."""
    connection = HTTPConnection("127.0.0.1", port, timeout=300)

    def call():
        connection.request("POST", path, body, headers or {})
        content = (answer := connection.getresponse()).read()
        assert answer.status == 200, content
        if answer.getheader("Content-Type") == "application/json" and path.startswith("/v1"):
            orjson.loads(content)
        return stages(answer.getheader("Server-Timing"))

    return call


def scanning(port, body):
    """A scan of one dwell, from its submission to its parsed result, on the same footing."""
    connection = HTTPConnection("127.0.0.1", port, timeout=300)

    def ask(*request):
        connection.request(*request)
        return orjson.loads(connection.getresponse().read())

    def call():
        scan = ask("GET", f"/v1/scans/{ask('POST', '/v1/scans', body)['id']}?wait=60")
        assert scan["status"] == "done", scan
        return {}

    return call


def tensors(dwell):
    arrays = {
        "power": dwell.values,
        "doppler_hz": dwell.axis.doppler_hz,
        "carrier_hz": np.array([dwell.axis.carrier_hz]),
    }
    return [
        triton.InferInput(name, list(a.shape), np_to_triton_dtype(a.dtype)).set_data_from_numpy(a)
        for name, a in arrays.items()
    ]


class _Client(triton.InferenceServerClient):
    """The stock client, which also keeps the last answer's timing header."""

    def _post(self, *arguments, **options):
        response = super()._post(*arguments, **options)
        self.server_timing = response.get("server-timing")
        return response


def inferring(port, model, dwell):
    """Through the stock Triton client, from arrays to arrays."""
    client = _Client(f"127.0.0.1:{port}", network_timeout=300)

    def call():
        result = client.infer(model, tensors(dwell))
        assert result.as_numpy("labels").shape == dwell.grid
        own = result.as_numpy("seconds")
        return stages(client.server_timing) if own is None else {"job": own.item()}

    return call


def framed(port, model, dwell):
    """The same request, framed once, so that many clients leave the cores to the server."""
    body, header_bytes = triton.InferenceServerClient.generate_request_body(tensors(dwell))
    headers = {"Inference-Header-Content-Length": str(header_bytes)}
    return lambda: posting(port, f"/v2/models/{model}/infer", body, headers)
