"""Fixtures of the end-to-end tests, and an environment in which no client looks beyond loopback."""

import os

# Set before any client is imported. The developer's own AWS and Firn settings must not leak in.
for name in [name for name in os.environ if name.startswith(("AWS_", "FIRN_", "PYICEBERG_"))]:
    del os.environ[name]
os.environ.update(
    AWS_CONFIG_FILE=os.devnull,
    AWS_SHARED_CREDENTIALS_FILE=os.devnull,
    AWS_EC2_METADATA_DISABLED="true",
    SNOWFLAKE_DISABLE_PLATFORM_DETECTION="true",
    DO_NOT_TRACK="1",
    FIRN_SECRET_KEY="a key for tests, which protects nothing",
    NO_PROXY="127.0.0.1,localhost",
)

import pytest  # noqa: E402

pytest.register_assert_rewrite("harness", "terminal", "manual")

from harness import Firn  # noqa: E402


@pytest.fixture
def firn():
    """A new server with a lake."""
    with Firn() as server:
        yield server


@pytest.fixture
def governed():
    """A new server whose lake enforces grants."""
    with Firn("--lake-enforce-grants") as server:
        yield server
