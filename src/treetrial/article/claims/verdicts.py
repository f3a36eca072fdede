"""Published against computed."""

from collections.abc import Mapping
from decimal import Decimal

import pandas as pd

from treetrial.errors import InputError

NOT_APPLICABLE = "not applicable"


def status(published: str, computed: float) -> str:
    """Reproduced means within half a unit of the last digit that was printed."""
    half_unit = 0.5 * 10.0 ** int(Decimal(published).as_tuple().exponent)
    # The allowance is for a value that lies exactly half a unit away, but for binary rounding.
    return "reproduced" if abs(computed - float(published)) <= half_unit * (1 + 1e-9) else "refuted"


def judge(claims: pd.DataFrame, computed: Mapping[str, Mapping[str, float]]) -> pd.DataFrame:
    """`computed` holds values by basis and id. A claim whose basis is absent does not apply."""
    table = claims.copy()
    table["computed"] = [
        computed[claim.basis][claim.id] if claim.basis in computed else float("nan")
        for claim in claims.itertuples()
    ]
    table["status"] = [
        status(claim.published, claim.computed) if claim.basis in computed else NOT_APPLICABLE
        for claim in table.itertuples()
    ]
    surprises = table[(table["status"] != table["expected"]) & (table["status"] != NOT_APPLICABLE)]
    if len(surprises):
        lines = [
            f"  {claim.id}: published {claim.published}, computed {claim.computed:.10g}, "
            f"so {claim.status} rather than {claim.expected}"
            for claim in surprises.itertuples()
        ]
        raise InputError("\n".join(["claims with an unexpected status:", *lines]))
    return table[["id", "published", "computed", "status", "source", "meaning"]]
