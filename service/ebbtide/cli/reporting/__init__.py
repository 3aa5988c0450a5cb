"""The health report, as one HTML page."""
