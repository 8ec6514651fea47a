"""The base of every table in a scenario file, and tables that come in several forms."""

from collections.abc import Callable, Mapping
from typing import Annotated, Any, Union

from pydantic import BaseModel, ConfigDict, Discriminator, GetPydanticSchema, Tag, model_validator

from misreport.base.errors import unknown_key

FORM = "form:"  # marks the steps of an error's location that are no keys


class Section(BaseModel):
    model_config = ConfigDict(
        extra="forbid", frozen=True, allow_inf_nan=False, ser_json_inf_nan="constants"
    )

    @classmethod
    def known_keys(cls) -> list[str]:
        return [field.alias or name for name, field in cls.model_fields.items()]

    @model_validator(mode="before")
    @classmethod
    def _only_known_keys(cls, given: Any) -> Any:
        if isinstance(given, Mapping) and cls.model_config["extra"] == "forbid":
            for key in given:
                if key not in cls.known_keys():
                    raise unknown_key("key", key, cls.known_keys())
        return given


def one_of(choose: Callable[[Any], str], **forms: Any) -> Any:
    """Annotates a union whose form `choose` names, so that an error speaks of that form alone."""
    tagged = tuple(Annotated[form, Tag(FORM + name)] for name, form in forms.items())
    union = Annotated[Union[tagged], Discriminator(lambda given: FORM + choose(given))]  # type: ignore[valid-type]  # noqa: UP007
    return GetPydanticSchema(lambda _, handler: handler.generate_schema(union))


def by_key(**forms: type[Section]) -> Any:
    """Sections told apart by the one key that each is named after here."""

    def choose(given: Any) -> str:
        if isinstance(given, Section):
            return next(key for key, form in forms.items() if type(given) is form)
        present = [key for key in forms if isinstance(given, Mapping) and key in given]
        return present[0] if len(present) == 1 else "unclear"

    class Unclear(BaseModel):
        @model_validator(mode="before")
        @classmethod
        def _refuse(cls, given: Any) -> Any:
            known = [key for form in forms.values() for key in form.known_keys()]
            for key in given if isinstance(given, Mapping) else ():
                if key not in known:
                    raise unknown_key("key", key, known)
            raise ValueError(f"give a table with exactly one of: {', '.join(forms)}.")

    return one_of(choose, unclear=Unclear, **forms)


def shape_of(given: Any) -> str:
    """For values that may be a table, a list or neither."""
    if isinstance(given, Mapping | BaseModel):
        return "table"
    return "list" if isinstance(given, list) else "single"
