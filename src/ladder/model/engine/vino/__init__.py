"""A model in OpenVINO, which picks the processor's instructions as it runs."""

import sys

# Importing `openvino` reports to Google Analytics, unless this module cannot be imported.
sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]
