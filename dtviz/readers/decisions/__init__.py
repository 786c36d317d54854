"""What PMML and ONNX share: lists of tests on computed values, which must become splits."""
