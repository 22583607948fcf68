"""What the classifier has to beat: the majority class, and TF-IDF with logistic regression."""

from collections.abc import Collection, Sequence

import numpy as np
from scipy import sparse
from sklearn.feature_extraction import DictVectorizer
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GroupKFold

from bugstudy.suggest.features import VIEWS, Features

#: The views that each logistic regression reads, and their scales.
REGRESSIONS: dict[str, dict[str, float]] = {
    "titles_paths": {"title": 1, "paths": 1},
    "messages_diffs": {
        "title": 1,
        "paths": 1,
        "text": 1,
        "net": 1,
        "changed": 1,
        "size classes": 0.5,
    },
}
_STRENGTHS = (1.0, 4.0, 16.0)
_INNER_FOLDS = 3


def majority(labels: np.ndarray, categories: int, asked: int) -> np.ndarray:
    return np.tile(np.bincount(labels, minlength=categories) / len(labels), (asked, 1))


def tfidf(
    model: str, known: Sequence[Features], asked: Sequence[Features], kinds: Collection[str]
) -> tuple[np.ndarray, np.ndarray]:
    """Both sets of bugs as TF-IDF vectors, fitted on the known ones.

    They are rotated into the span of the known bugs. That changes no prediction of an
    L2-penalised regression, and leaves hundreds of columns in place of thousands.
    """
    blocks = [sparse.csr_array((len(known) + len(asked), 1))]
    for view, scale in REGRESSIONS[model].items():
        rows = [bug.get(view, {}) for bug in (*known, *asked)]
        if VIEWS[view].kind in kinds and any(rows[: len(known)]):
            counts = DictVectorizer().fit(rows[: len(known)]).transform(rows)
            blocks.append(scale * TfidfTransformer().fit(counts[: len(known)]).transform(counts))
    vectors = sparse.hstack(blocks, format="csr")
    kernel = (vectors @ vectors[: len(known)].T).toarray()
    values, axes = np.linalg.eigh(kernel[: len(known)])
    rotated = kernel @ (axes / np.sqrt(values.clip(1e-6)))
    return rotated[: len(known)], rotated[len(known) :]


def regression(
    known: np.ndarray, labels: np.ndarray, groups: np.ndarray, asked: np.ndarray, categories: int
) -> np.ndarray:
    """Logistic regression, with the penalty that does best in grouped folds of the known bugs."""

    def predict(rows: np.ndarray, bugs: np.ndarray, strength: float) -> np.ndarray:
        if len(set(labels[rows])) == 1:
            return majority(labels[rows], categories, len(bugs))
        fitted = LogisticRegression(C=strength, class_weight="balanced", tol=1e-3, max_iter=500)
        fitted.fit(known[rows], labels[rows])
        probabilities = np.zeros((len(bugs), categories))
        probabilities[:, fitted.classes_] = fitted.predict_proba(bugs)
        return probabilities

    def loss(strength: float) -> float:
        return -sum(
            np.log(predict(rest, known[out], strength)[range(len(out)), labels[out]] + 1e-4).sum()
            for rest, out in GroupKFold(_INNER_FOLDS).split(known, groups=groups)
        )

    best = min(_STRENGTHS, key=loss) if len(set(groups)) >= _INNER_FOLDS else _STRENGTHS[0]
    return predict(np.arange(len(known)), asked, best)
