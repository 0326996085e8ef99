"""The options of a request, the same over HTTP and on the command line."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Annotated, Any, Literal, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, create_model

from predictor.kinds.declaration import Option
from predictor.kinds.declarations import KIND_OPTIONS
from problems.diagnostics import quote_excerpt
from problems.errors import ErrorCode, InputError


def _convert_to_lowercase(value: Any) -> Any:
    return value.lower() if isinstance(value, str) else value


_AnyCase = BeforeValidator(_convert_to_lowercase)


class _CommonOptions(BaseModel):
    # An unknown option may be meant to change the problem, so it is never ignored.
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    kind: Annotated[str | None, _AnyCase] = Field(
        default=None, description="Required only if the kind cannot be detected."
    )
    timeout_s: float = Field(default=50, gt=0, description="Covers everything after the upload.")
    solver: Annotated[str | None, _AnyCase] = Field(
        default=None, description="Run this solver alone. /models lists them."
    )
    threads: int = Field(
        default=1, ge=1, le=1024, description="Cores for the solve, each running one solver at a time."
    )


def _declare_field(option: Option) -> tuple[Any, Any]:
    if limits := option.number_range:
        field = Field(default=None, ge=limits.minimum, le=limits.maximum, description=option.description)
        return (int if limits.is_integer else float) | None, field
    annotation = bool | None if option.is_flag else Annotated[Literal[tuple(option.choices)] | None, _AnyCase]
    return annotation, Field(default=None, description=option.description)


if TYPE_CHECKING:
    _KindOptions = _CommonOptions
else:
    _KindOptions = create_model(
        "_KindOptions", __base__=_CommonOptions, **{option.name: _declare_field(option) for option in KIND_OPTIONS}
    )


class SolveOptions(_KindOptions):
    @property
    def slot_count(self) -> int:
        """A named solver runs alone, so it cannot use more threads."""
        return 1 if self.solver else self.threads

    def get_kind_options(self) -> dict[str, Any]:
        """The kind-specific options that are set. False is every flag's default."""
        values = {option.name: getattr(self, option.name) for option in KIND_OPTIONS}
        return {name: value for name, value in values.items() if value is not None and value is not False}


class PredictOptions(SolveOptions):
    deadline_s: float | None = Field(
        default=None, gt=0, description="Adds the probability of an answer within this time."
    )
    features: bool = Field(default=False, description="Adds the instance's feature values.")
    explain: bool = Field(default=False, description="Adds the features that make this instance hard.")


def format_validation_errors(errors: Iterable[Mapping[str, Any]], format_label: Callable[[str], str]) -> str:
    """One message for pydantic's errors. `format_label` converts a field's name to the user's term."""
    return "; ".join(
        f"{format_label(str(error['loc'][-1]))}: {'not known' if error['type'] == 'extra_forbidden' else error['msg']}"
        for error in errors
    )


Options = TypeVar("Options", bound=SolveOptions)


def parse_options(model: type[Options], values: Mapping[str, Any]) -> Options:
    try:
        return model.model_validate({name: value for name, value in values.items() if value is not None})
    except ValidationError as error:
        raise convert_validation_errors(error.errors()) from None


def convert_validation_errors(errors: Sequence[Mapping[str, Any]]) -> InputError:
    """The message names every invalid option, and `option` the first."""
    message = format_validation_errors(errors, format_option_label)
    return InputError(message, code=ErrorCode.INVALID_OPTION, option=str(errors[0]["loc"][-1]))


def format_option_label(name: str) -> str:
    return f"the option {quote_excerpt(name)}"
