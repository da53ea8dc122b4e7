"""ONNX Runtime's sessions, and the devices that they run on."""
