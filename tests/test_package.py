import subprocess
import sys

import pytest


def python(code):
    return subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)


def test_verifying_and_running_load_nothing_heavy():
    loaded = python(
        "import sys, cove_core\n"
        "cove_core.Cove(lambda messages: '[1]').run('Count.', schema=list[int], context='1')\n"
        "print(*sys.modules)"
    ).stdout.split()
    heavy = [
        "langchain_core",
        "llama_index",
        "sklearn",
        "torch",
        "scipy",
        "openai",
        "opentelemetry",
    ]
    assert "cove_core" in loaded and not set(heavy) & set(loaded)


@pytest.mark.parametrize(
    ("package", "framework", "extra"),
    [
        ("cove_langchain", "langchain_core", "langchain"),
        ("cove_llamaindex", "llama_index", "llamaindex"),
    ],
)
def test_a_missing_extra_names_its_install_command(package, framework, extra):
    error = python(f"import sys; sys.modules[{framework!r}] = None; import {package}").stderr
    assert f"pip install 'cove-verify[{extra}]'" in error


@pytest.mark.parametrize(
    ("provider", "absent"), [("anthropic", "any_llm"), ("gemini", "google.genai")]
)
def test_a_missing_provider_names_its_install_command(provider, absent):
    model = f"ProviderModel('m', provider={provider!r}, base_url='http://127.0.0.1:1')"
    script = f"import sys; sys.modules[{absent!r}] = None; from cove_core import *"
    error = python(f"{script}; Cove({model}).run('Hi')").stderr
    assert f"pip install 'cove-verify[{provider}]'" in error
