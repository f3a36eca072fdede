"""Free text: its length, its main themes, and what its words suggest about the target.

Words, pairs of words and runs of two to four characters are weighted by TF-IDF. A truncated SVD gives
the themes, and ridge regression the suggestion. scikit-learn does all three.
"""

import re
from functools import partial
from typing import Any, ClassVar, Literal, Self

import numpy as np
import pandas as pd

from treetrial.arrays import Floats
from treetrial.data.formats.labels import label_key
from treetrial.features.derived.base import Array
from treetrial.features.derived.cross_fitting import CrossFitted, Design
from treetrial.features.transformers import Context, Features

# Chinese, Japanese and Thai put no spaces between words, which average about two characters.
UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u4e00-\u9fff"
WORD = re.compile(f"[{UNSPACED}]{{1,2}}|[^\\s{UNSPACED}]*[^\\W\\d{UNSPACED}][^\\s{UNSPACED}]*")
FEWEST_TEXTS, FEWEST_WORDS, MOST_COLUMNS = 50, 2, 4
LONGEST, MOST_TERMS, THEMES, PENALTY = 3000, 10_000, 16, 2.0
SAMPLED_TEXTS, MOST_ROWS, BATCH = 10_000, 100_000, 50_000
WORDS = {"token_pattern": r"\w+", "ngram_range": (1, 2), "dtype": np.float32}
RUNS = {"analyzer": "char_wb", "ngram_range": (2, 4), "dtype": np.float32}


def _spaced(values: Any, most: int) -> Any:
    return values[:: -(-len(values) // most) or 1]


def text_columns(rows: pd.DataFrame) -> list[str]:
    """Labels with many values of several words. The wordiest come first."""
    words = {}
    for name, column in rows.select_dtypes("category").items():
        if len(texts := column.dropna().unique()) >= FEWEST_TEXTS:
            words[name] = np.mean([len(WORD.findall(each)) for each in _spaced(texts, 1000)])
    found = pd.Series(words, dtype=float)
    return found[found >= FEWEST_WORDS].nlargest(MOST_COLUMNS).index.tolist()


def _plain(values: Any) -> list[str]:
    """All the spellings that are read as one label give the same features."""
    return [label_key(each) if isinstance(each, str) else "" for each in values]


class Text(CrossFitted):
    family: ClassVar = "text"
    generalises: ClassVar = True
    kind: Literal["text"] = "text"
    words: list[str]
    runs: list[str]
    idf: Array = None
    themes: Array = None  # term by theme

    @classmethod
    def fit(cls, column: pd.Series, targets: list[str], seed: int) -> Self:
        """From the training rows. `cross_fit` then learns from their labels."""
        from sklearn.feature_extraction.text import CountVectorizer, TfidfTransformer
        from sklearn.utils.extmath import randomized_svd

        def commonest(documents: list[str], settings: dict[str, Any]) -> list[str]:
            # The vocabulary may not be empty.
            found = CountVectorizer(max_features=MOST_TERMS, **settings).fit([*documents, "a"])
            return found.get_feature_names_out().tolist()

        values = _spaced(column.dropna().unique(), SAMPLED_TEXTS)
        texts = [each[:LONGEST] for each in _plain(values)] or [""]
        own = cls(
            columns=[str(column.name)],
            names=[f"{target} that the words of {column.name} suggest" for target in targets],
            words=commonest(texts, WORDS),
            runs=commonest(sorted({word for each in texts for word in each.split()}), RUNS),
        )
        counts = own._counts(texts)
        idf = [TfidfTransformer().fit(each).idf_.astype(np.float32) for each in counts]
        own = own.model_copy(update={"idf": np.concatenate(idf)})
        *_, themes = randomized_svd(own._weighted(counts), THEMES, n_iter=3, random_state=seed)
        return own.model_copy(update={"themes": themes.T.astype(np.float16)})

    def _counts(self, texts: list[str]) -> list[Any]:
        from sklearn.feature_extraction.text import CountVectorizer

        # Each distinct word is cut into runs once, which is several times as quick as each text.
        splitter = CountVectorizer(analyzer=str.split, dtype=np.float32)
        by_word = splitter.fit_transform([*texts, "a"])[:-1]
        runs = CountVectorizer(vocabulary=self.runs, **RUNS)
        words = CountVectorizer(vocabulary=self.words, **WORDS)
        return [words.transform(texts), by_word @ runs.transform(splitter.get_feature_names_out())]

    def _weighted(self, counts: list[Any]) -> Any:
        from scipy import sparse
        from sklearn.preprocessing import normalize

        parts = zip(counts, np.split(self.idf, [len(self.words)]), strict=True)
        weighted = [
            sparse.csr_array(own.log1p().multiply(idf)).sorted_indices() for own, idf in parts
        ]
        return sparse.hstack(list(map(normalize, weighted)), "csr")

    def _terms(self, values: pd.Index) -> Any:
        from scipy import sparse

        texts = [each[:LONGEST] for each in _plain(values)]
        batches = (texts[at : at + BATCH] for at in range(0, len(texts), BATCH))
        return sparse.vstack([self._weighted(self._counts(each)) for each in batches], "csr")

    def _learn(self, design: Design, targets: Floats) -> Floats:
        from sklearn.linear_model import ridge_regression

        terms, targets = design.terms[_spaced(design.codes, MOST_ROWS)], _spaced(targets, MOST_ROWS)
        centred = (targets - targets.mean(axis=0)) / np.where(spread := targets.std(0), spread, 1)
        found = ridge_regression(terms, centred, PENALTY, solver="sparse_cg", tol=0.01)
        return found.reshape(targets.shape[1], -1).T

    def __call__(self, context: Context) -> Features:
        yield from super().__call__(context)
        [name] = self.columns
        yield f"length of {name}", partial(self._measure, context, len)
        yield f"words in {name}", partial(self._measure, context, lambda text: len(text.split()))
        for at, theme in enumerate(self.themes.T, 1):
            leading = np.argsort(-np.abs(theme[: len(self.words)]), kind="stable")[:3]
            words = ", ".join(self.words[each] for each in leading)
            yield f"theme {at} of {name} ({words})", partial(self._column, context, theme)

    def _measure(self, context: Context, size: Any) -> Floats:
        codes, values = pd.factorize(context.rows[self.columns[0]], use_na_sentinel=False)
        return np.array(list(map(size, _plain(values))))[codes]
