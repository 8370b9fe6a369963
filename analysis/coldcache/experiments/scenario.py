"""A scenario: the state of the caches at the start, and what disturbs them after it."""

from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from coldcache.support.schema import AnyCase, Integer, Schema, Size

MAX_POLLUTER_CODE = 1 << 20
MAX_POLLUTER_DATA = 64 << 20
DEFAULT_SLICE = 50_000  # cycles, in which the SA-1110 can refill its caches once or twice

Symbols = Annotated[
    tuple[str, ...], BeforeValidator(lambda names: (names,) if isinstance(names, str) else names)
]

SYNTHETIC_FIELDS = ("pollute_code", "pollute_data", "pollute_writes", "pollute_pattern")
SWITCH_FIELDS = (*SYNTHETIC_FIELDS, "polluter", "polluter_slice", "os")


class Scenario(Schema):
    start: Annotated[Literal["warm", "cold", "flushed", "polluted"], AnyCase] = "cold"
    phase: Annotated[Literal["all", "setup", "block"], AnyCase] = "all"
    route: Symbols = ()
    no_route: bool = False
    lock: Symbols = ()
    preload: Symbols = ()
    ram: Symbols = ()
    map: Symbols = ()
    switch_every: Annotated[Integer, Field(ge=1, le=1 << 40)] | None = None
    quantum: Annotated[Integer, Field(ge=1, le=1 << 40)] | None = None
    pollute_code: Annotated[Size, Field(le=MAX_POLLUTER_CODE)] | None = None
    pollute_data: Annotated[Size, Field(le=MAX_POLLUTER_DATA)] | None = None
    pollute_writes: Annotated[float, Field(ge=0, le=1)] = 0.0
    pollute_pattern: Annotated[Literal["streaming", "random"], AnyCase] = "streaming"
    os: Annotated[Literal["none", "fcse", "linux"], AnyCase] = "none"
    polluter: str | None = None
    polluter_slice: Annotated[Integer, Field(ge=1, le=1 << 30)] | None = None
    message: Annotated[Literal["reused", "streamed"], AnyCase] = "reused"

    @property
    def has_switches(self) -> bool:
        return self.start == "polluted" or self.switch_every is not None or self.quantum is not None

    @model_validator(mode="after")
    def _switch_options_have_a_switch(self) -> Self:
        for name in SWITCH_FIELDS:
            is_chosen = getattr(self, name) not in (0, type(self).model_fields[name].default)
            if is_chosen and not self.has_switches:
                raise ValueError(
                    f"--{name.replace('_', '-')} acts at a context switch, and none happens. "
                    "Add --start polluted, --switch-every N or --quantum CYCLES"
                )
            if is_chosen and self.polluter is not None and name in SYNTHETIC_FIELDS:
                raise ValueError(
                    f"--{name.replace('_', '-')} shapes the synthetic polluter, which --polluter "
                    "replaces. Give one of them"
                )
        if self.polluter_slice and self.polluter is None:
            raise ValueError("--polluter-slice is the time that --polluter runs for. Add that")
        return self
