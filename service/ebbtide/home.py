"""Where a service and its local clients find each other. Light enough for every command."""

import os
from pathlib import Path

from platformdirs import user_data_path

DEFAULT_ADDRESS = "127.0.0.1:7683"

# Written by the service into its home.
API_KEY_FILE = "api-key"
ADDRESS_FILE = "address"


def default_home() -> Path:
    return Path(os.environ.get("EBBTIDE_HOME") or user_data_path("ebbtide")).expanduser()
