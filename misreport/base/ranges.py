"""Annotations that say what values an option or a scenario key may take."""

from typing import Annotated

from pydantic import Field

Share = Annotated[float, Field(strict=True, ge=0, le=1)]
Number = Annotated[float, Field(strict=True, ge=-1e100, le=1e100)]
NonNegative = Annotated[float, Field(strict=True, ge=0, le=1e100)]
Positive = Annotated[float, Field(strict=True, gt=0, le=1e100)]
Whole = Annotated[int, Field(strict=True, ge=0, le=2**63 - 1)]
Count = Annotated[int, Field(strict=True, ge=1, le=10**12)]
Few = Annotated[int, Field(strict=True, ge=1, le=1000)]
Level = Annotated[int, Field(strict=True, ge=0, le=50)]
