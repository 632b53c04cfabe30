"""The estimated chance that an answer is right."""

from cove_core.decision.calibration import (
    Calibration,
    claim_risk,
    default_calibration,
    usual_floor,
)

__all__ = ["Calibration", "claim_risk", "default_calibration", "usual_floor"]
