import json
import os
from pathlib import Path

import protocols
import pytest
from hypothesis import settings
from provider_models import loopback_only
from wire import Server

from cove_core.checks.running import BUILT_IN

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def _rules_alone(request, monkeypatch):
    """Most tests are about a rule or the plumbing, and the model would make them slow."""
    if not request.node.get_closest_marker("semantic"):
        monkeypatch.setitem(BUILT_IN, "semantic", lambda answer: None)


@pytest.fixture(scope="session")
def labelled():
    """Read a labelled set in place from the folder in COVE_DATA, or skip the test."""

    def read(name):
        if "COVE_DATA" not in os.environ:
            pytest.skip("COVE_DATA does not name a folder of labelled data")
        with Path(os.environ["COVE_DATA"], name).open(encoding="utf-8") as lines:
            return [json.loads(line) for line in lines]

    return read


@pytest.fixture
def server():
    with Server() as running:
        yield running


@pytest.fixture(scope="session")
def _every_protocol():
    with protocols.Server() as running:
        yield running


@pytest.fixture
def providers(_every_protocol):
    """A server that speaks every provider's protocol, and that alone can be reached."""
    with loopback_only():
        yield _every_protocol
