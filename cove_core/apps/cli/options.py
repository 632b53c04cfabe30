"""The flags that more than one command takes."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated, get_args

from typer import Option

from cove_core.models.provider import Provider
from cove_core.records import Task

TaskName = StrEnum("TaskName", get_args(Task))  # type: ignore[misc]
ProviderName = StrEnum("ProviderName", get_args(Provider))  # type: ignore[misc]

Schema = Annotated[
    str | None,
    Option("--schema", "-s", help="A JSON Schema file, file.py:Class or module:Class."),
]
Prompt = Annotated[str | None, Option("--prompt", "-p", help="What to ask the model.")]
TaskFlag = Annotated[TaskName | None, Option("--task", help="Left out, it is detected.")]
Example = Annotated[bool, Option("--example", help="Use the bundled invoice and its schema.")]
Columns = Annotated[
    list[str] | None,
    Option(metavar="FIELD=NAME", help="The input's name for a field, such as reply=output."),
]
Overwrite = Annotated[
    bool, Option("--overwrite", help="Replace a file that this command did not make.")
]
Json = Annotated[bool, Option("--json", help="Print only JSON.")]

ModelName = Annotated[
    str | None,
    Option(
        "--model",
        "-m",
        envvar="COVE_MODEL",
        help="The endpoint's model, the Azure deployment, or the local model's Hugging Face name.",
    ),
]
ProviderFlag = Annotated[
    ProviderName | None,
    Option("--provider", help="A provider other than OpenAI and Azure."),
]
BaseUrl = Annotated[
    str | None, Option("--base-url", help="An OpenAI-compatible server, or set OPENAI_BASE_URL.")
]
AzureEndpoint = Annotated[
    str | None, Option("--azure-endpoint", help="Azure OpenAI, or set AZURE_OPENAI_ENDPOINT.")
]
ApiVersion = Annotated[
    str | None, Option("--api-version", help="Azure's API version, or set OPENAI_API_VERSION.")
]
Local = Annotated[bool, Option("--local", help="Use the local model even if an endpoint is set.")]
Timeout = Annotated[
    float | None, Option("--timeout", min=0.001, help="Seconds to wait for the endpoint.")
]
Memory = Annotated[
    str | None, Option("--memory", help="A file or database URL that keeps what is learnt.")
]
MaxCalls = Annotated[int, Option("--max-calls", min=1, help="Model calls for one answer.")]
MaxCost = Annotated[
    float | None, Option("--max-cost", help="US dollars for one answer, at the listed prices.")
]
Window = Annotated[
    int | None,
    Option(min=1, help="The model's window in tokens. A longer source is read in parts."),
]
TextOnly = Annotated[
    bool, Option("--text-only", help="Send what OCR reads in place of each image.")
]
Judge = Annotated[
    str | None, Option(help="A model at the same endpoint, which is asked about open claims.")
]

Rules = Annotated[
    list[str] | None,
    Option(
        "--rules", "--rule", help="Your rules, as file.py:name or module:name. May be repeated."
    ),
]
CalibrationFile = Annotated[
    Path | None, Option("--calibration", help="A confidence that `cove review` has fitted.")
]
Locale = Annotated[
    str | None, Option(help="How the documents write numbers and dates, such as de_DE.")
]
Decisions = Annotated[
    list[Path] | None,
    Option("--decisions", "-d", help="A file saved from the review page. May be repeated."),
]
