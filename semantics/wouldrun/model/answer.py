"""What the results of the public functions have in common."""

from importlib import import_module

from msgspec import Struct


class Answer(Struct, frozen=True):
    def _repr_html_(self) -> str:
        """Notebooks look for this method. The reports lie above the model, so they are fetched by name."""
        return str(import_module("wouldrun.reports.notebook").as_html(self))
