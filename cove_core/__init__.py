"""COVE makes an LLM's answers safe to use. The names exported here are its public API."""

from cove_core.apps.batch import BatchSummary, arun_batch, run_batch
from cove_core.apps.evaluation import evaluate
from cove_core.apps.evaluation.reference import agrees_with
from cove_core.apps.export import ExportSummary, export
from cove_core.apps.files import read_file
from cove_core.apps.review.review_file import ReviewFile
from cove_core.cases.conversation import Citation
from cove_core.cases.source_file import SourceFile
from cove_core.checks.code.runner import SubprocessRunner
from cove_core.checks.protocol import Answer, Clear, Instead, Score, Signal
from cove_core.client import Cove
from cove_core.decision.calibration import Calibration
from cove_core.delivery import WITHHELD, Delivery, without_unsupported
from cove_core.engine.events import Correction, Final, Partial, Verified
from cove_core.engine.gate import Gate
from cove_core.engine.verification import Options, verify
from cove_core.errors import CoveError, ProviderError, UsageError
from cove_core.markers import Critical, Derived, Free, Quoted
from cove_core.memory import Hint, Memory
from cove_core.models.base import Model, Reply, Request
from cove_core.models.local import LocalModel
from cove_core.models.openai import OpenAIModel
from cove_core.models.provider import ProviderModel
from cove_core.models.scripted import ScriptedModel
from cove_core.models.withdrawals import Withdrawals
from cove_core.policy import Policy
from cove_core.records import Evidence, Finding
from cove_core.report import Report, VerificationError
from cove_core.text.source import Passage

__all__ = [
    "WITHHELD",
    "Answer",
    "BatchSummary",
    "Calibration",
    "Citation",
    "Clear",
    "Correction",
    "Cove",
    "CoveError",
    "Critical",
    "Delivery",
    "Derived",
    "Evidence",
    "ExportSummary",
    "Final",
    "Finding",
    "Free",
    "Gate",
    "Hint",
    "Instead",
    "LocalModel",
    "Memory",
    "Model",
    "OpenAIModel",
    "Options",
    "Partial",
    "Passage",
    "Policy",
    "ProviderError",
    "ProviderModel",
    "Quoted",
    "Reply",
    "Report",
    "Request",
    "ReviewFile",
    "Score",
    "ScriptedModel",
    "Signal",
    "SourceFile",
    "SubprocessRunner",
    "UsageError",
    "VerificationError",
    "Verified",
    "Withdrawals",
    "agrees_with",
    "arun_batch",
    "evaluate",
    "export",
    "read_file",
    "run_batch",
    "verify",
    "without_unsupported",
]
