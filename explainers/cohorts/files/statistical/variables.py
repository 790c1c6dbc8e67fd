"""Building a table from a data set's variables."""

from collections import Counter
from collections.abc import Sequence

from explainers.cohorts.fields import Field
from explainers.cohorts.files.statistical.extraction import DataSet, Variable
from explainers.cohorts.files.table import Recognise, Table
from explainers.cohorts.scope import ScopeCriterion, describes_later_time, split_tokens
from explainers.cohorts.text import counted, header_key, listed, quoted
from explainers.cohorts.units import split_unit


def build_table(data_set: DataSet, recognise: Recognise, fields: Sequence[Field]) -> Table:
    variables = data_set["variables"]
    # `recognise` does not know the columns that decide a model's scope, such as sex.
    field_keys = {header_key(text) for f in fields for text in (f.name, f.label, *f.aliases)} - {""}
    # A criterion with a default has keywords as broad as "therapy", which would rename too much.
    criteria = [item for item in fields if isinstance(item, ScopeCriterion) and not item.default]

    def is_expected(header: str) -> bool:
        if recognise(header) or header_key(header) in field_keys:
            return True
        tokens = split_tokens(header)
        return not describes_later_time(tokens) and any(
            criterion.has_header_keyword(tokens) for criterion in criteria
        )

    # A label is a header only if it identifies one variable.
    counts = Counter(
        key for item in variables for key in {header_key(item["name"]), header_key(item["label"])}
    )
    table = Table.from_joined_columns(
        [
            _select_header(item, is_expected, counts[header_key(item["label"])])
            for item in variables
        ],
        [item["cells"] for item in variables],
    )
    if names := [quoted(item["name"]) for item in variables if item["has_value_labels"]]:
        table.notices.append(f"Read value labels instead of codes in {listed(names)}.")
    if missing := [
        f"{counted(item['missing_count'], 'cell')} of {quoted(item['name'])}"
        for item in variables
        if item["missing_count"]
    ]:
        table.notices.append(f"Read the file's missing-value codes as unknown: {listed(missing)}.")
    if names := [quoted(item["name"]) for item in variables if item["lacks_catalog"]]:
        table.notices.append(
            f"Read {listed(names)} as codes, without their SAS formats. To use the labels, put "
            "the data set and its .sas7bcat catalog in one zip file."
        )
    return table


def _select_header(variable: Variable, recognise: Recognise, label_count: int) -> str:
    """Return the name, unless the label matches where it does not, or adds a unit."""
    name, label = variable["name"], variable["label"]
    if not recognise(name):
        return label if label and label_count == 1 and recognise(label) else name
    unit = split_unit(label)[1]
    return f"{name} ({unit})" if unit and recognise(f"{name} ({unit})") else name
