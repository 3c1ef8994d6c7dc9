"""The default model: a Hub backbone plus the small difference that is stored here."""

from .assembly import default_model, model_folder

__all__ = ["default_model", "model_folder"]
