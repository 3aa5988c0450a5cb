import os

import pytest


@pytest.fixture
def unserved_env(endpoint, unused_address, tmp_path):
    return os.environ | {
        "EBBTIDE_HOME": str(tmp_path / "home"),
        "EBBTIDE_ADDRESS": unused_address,
        "EBBTIDE_UPKEEP": "false",
        "NEO4J_URI": endpoint.uri,
        "NEO4J_PASSWORD": endpoint.password,
    }
