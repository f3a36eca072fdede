"""A transformer that is fitted on the training rows, and saved with the model."""

import base64
import io
from abc import abstractmethod
from typing import Annotated, Any, ClassVar, Self

import numpy as np
from pydantic import BaseModel, ConfigDict, PlainSerializer, PlainValidator

from treetrial.arrays import Floats
from treetrial.features.transformers import Context, Features


def _packed(array: Floats) -> str:
    np.save(file := io.BytesIO(), array, allow_pickle=False)
    return base64.b64encode(file.getvalue()).decode()


def _unpacked(given: Any) -> Floats:
    return np.load(io.BytesIO(base64.b64decode(given))) if isinstance(given, str) else given


# In JSON, a list of as many numbers would be several times as long, and slow to read.
Array = Annotated[Any, PlainValidator(_unpacked), PlainSerializer(_packed)]


class FittedTransformer(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)

    family: ClassVar[str]
    columns: list[str]  # the file's own, which it reads

    @abstractmethod
    def __call__(self, context: Context) -> Features: ...

    def for_refit(self) -> Self:
        return self
