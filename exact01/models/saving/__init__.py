"""Any model as versioned JSON, and its predictions on new rows."""

from exact01.models.saving.file import load_model, save_model
from exact01.models.saving.saved import SavedModel

__all__ = ["SavedModel", "load_model", "save_model"]
