"""Turns published weights into ONNX files, with numpy alone."""
