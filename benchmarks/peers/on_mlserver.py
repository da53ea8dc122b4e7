"""MLServer around the two jobs: `python -m benchmarks.peers.on_mlserver PORT`."""

import asyncio
import sys

from mlserver import MLModel, MLServer, ModelSettings, Settings
from mlserver.codecs import NumpyCodec
from mlserver.types import InferenceResponse

from benchmarks.peers.functions import jobs

JOBS = jobs()


class Job(MLModel):
    async def predict(self, payload):
        tensors = {tensor.name: NumpyCodec.decode_input(tensor) for tensor in payload.inputs}
        found = JOBS[self.name](**tensors)
        outputs = [NumpyCodec.encode_output(name, value) for name, value in found.items()]
        return InferenceResponse(model_name=self.name, outputs=outputs)


if __name__ == "__main__":
    settings = Settings(
        host="127.0.0.1",
        http_port=int(sys.argv[1]),
        grpc_port=0,
        metrics_endpoint=None,
        parallel_workers=0,  # its quickest for one client: no copy to another process
        debug=False,
    )
    models = [ModelSettings(name=name, implementation=Job) for name in JOBS]
    asyncio.run(MLServer(settings).start(models))
