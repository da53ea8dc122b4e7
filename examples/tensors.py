"""Classify with Triton's own client: python tensors.py dwell.npz [HOST:PORT]

It needs `pip install tritonclient[http]`, and a file with `power` and `doppler_hz`.
"""

import os
import sys

import numpy as np
from tritonclient.http import InferenceServerClient, InferInput
from tritonclient.utils import np_to_triton_dtype

dwell = np.load(sys.argv[1])
inputs = []
for name in ("power", "doppler_hz", "carrier_hz"):
    values = np.atleast_1d(dwell[name])
    tensor = InferInput(name, values.shape, np_to_triton_dtype(values.dtype))
    inputs.append(tensor.set_data_from_numpy(values))

with InferenceServerClient(sys.argv[2] if sys.argv[2:] else "127.0.0.1:8000") as client:
    key = {"Authorization": f"Bearer {os.environ.get('COASTLOCK_API_KEY', '')}"}
    labels = client.infer("coastlock", inputs, headers=key).as_numpy("labels")
print("cells:", labels.shape)
