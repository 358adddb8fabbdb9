"""What every result of the Python API can do, whichever verb gave it."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pandas as pd


class Shown:
    """A result that shows its report in a notebook, and turns into a DataFrame.

    Reports lie above results, so they are imported only when they are needed.
    """

    def to_pandas(self) -> "pd.DataFrame":
        """Return the rows that `--format csv` has, with a column for each axis."""
        from steelyard.results.reports.notebook import as_frame

        return as_frame(self)

    def _repr_html_(self) -> str:
        from steelyard.results.reports.notebook import as_html

        return as_html(self)


class Fields(dict[str, Any]):
    """A command's JSON object, whose fields are also attributes. A subclass declares their types."""

    def __getattr__(self, name: str) -> Any:
        if name not in self:
            raise AttributeError(f"There is no field {name}. These are: {', '.join(self)}.")
        return self[name]
