"""Table 5 as LaTeX."""

from dashboard.studies.ratings import Ratings
from dashboard.studies.table5 import Table5, class_legend, table5

ESCAPES = str.maketrans(
    {
        **{letter: f"\\{letter}" for letter in "&%$#_{}"},
        # After a row's closing \\, a bare bracket or star would be read as its argument.
        **{letter: f"{{{letter}}}" for letter in "[]*"},
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "≤": r"$\leq$",
        "≥": r"$\geq$",
        "−": "$-$",
        "✓": r"$\checkmark$",
        "×": r"$\times$",
    }
)


def escaped(text: object) -> str:
    words = "" if text is None else str(text)
    return "".join(letter if letter.isprintable() else " " for letter in words).translate(ESCAPES)


def latex_table(ratings: Ratings) -> str:
    tables = [_longtable(ratings, part) for part in table5(ratings).page_widths()]
    return "\n".join([r"% Needs \usepackage{amssymb,booktabs,graphicx,longtable}", *tables, ""])


def _longtable(ratings: Ratings, table: Table5) -> str:
    caption = [f"Agreement with the contributions: {ratings.name}.", table.legend()]
    caption += [class_legend(ratings), ratings.design.credit]
    labels = ["Class", "Prediction", *table.features.values()]
    upright = [rf"\rotatebox{{90}}{{{escaped(label)}}}" for label in labels]
    heading = r"\toprule " + " & ".join(["Case", *upright]) + r" \\ \midrule"
    size, gap = ("scriptsize", "2pt") if table.is_pooled else ("small", "6pt")
    lines = [
        rf"{{\{size}\setlength{{\tabcolsep}}{{{gap}}}",
        rf"\begin{{longtable}}{{l{'c' * len(labels)}}}",
        rf"\caption{{{escaped(' '.join(caption).strip())}}} \\",
        rf"{heading} \endfirsthead",
        rf"{heading} \endhead",
        *(_row(*row) for row in table.rows()),
        r"\midrule",
        _row("Sum", None, None, *table.sums),
        r"\bottomrule",
        r"\end{longtable}}",
    ]
    return "\n".join(lines)


def _row(*cells: object) -> str:
    return " & ".join(map(escaped, cells)) + r" \\"
