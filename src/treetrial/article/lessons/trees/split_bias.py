"""The lure of a column with many values

Cut 400 rows into many small groups and some will look pure by draws. One weak flag here carries all
the signal; a category of pure noise stands beside it, with three noise flags. ID3 chooses by
information gain, and C4.5 divides that by the entropy of the split itself. The forest has its guard
against many levels off.
"""

import numpy as np
import pandas as pd

from treetrial.article.lessons.course import Claims, Found, Points
from treetrial.article.lessons.samples import Draw, Sample
from treetrial.learners.c45 import C45Classifier
from treetrial.learners.id3 import ID3Classifier
from treetrial.learners.random_forest import RandomForestClassifier
from treetrial.models.tree_shap import shap_values

SEEDS = 40
ROOT, SHARE = "Chosen for the root", "Importance in a forest"
PANELS = {
    ROOT: ("levels of the useless column", "share of draws"),
    SHARE: ("levels of the useless column", "its share of the importance"),
}
TOLERANCE = 0.1


def measure(draw: Draw) -> Points:
    for levels in 2, 5, 15, 40, 100:
        flags = draw.random.integers(2, size=(800, 4))
        X = pd.DataFrame(flags, columns=list("abcd"))
        X["useless"] = pd.Categorical(draw.random.integers(levels, size=800))
        train, test = Sample(X, (draw.random.random(800) < 0.3 + 0.4 * flags[:, 0]) * 1).cut(400)
        for method, stump in (
            ("information gain", ID3Classifier(max_depth=1)),
            ("gain ratio", C45Classifier(max_depth=1, prune=False)),
        ):
            yield ROOT, method, levels, stump.fit(*train).feature_importances_[-1]
        settings = draw.settings(min_samples_leaf=5, unguarded_levels=1000)
        forest = RandomForestClassifier(n_estimators=draw.size(30, 3), **settings).fit(*train)
        nodes, shuffled = forest.trees_.nodes, test.X.sample(frac=1, random_state=draw.random)
        error = np.mean(forest.predict(test.X) != test.y)
        permuted = (test.X.assign(**{name: shuffled[name].array}) for name in X)
        rises = [np.mean(forest.predict(each) != test.y) - error for each in permuted]
        shap = shap_values(forest.trees_, *forest.tree_inputs(test.X[:50])[:2], 2)
        importances = {
            "gain": forest.feature_importances_,
            "split count": np.bincount(nodes["feature"][nodes["left"] > 0], minlength=5),
            "SHAP": np.abs(shap).sum(axis=(0, 2)),
            "permutation": np.array(rises),
        }
        for method, each in importances.items():
            yield SHARE, method, levels, each[-1] / (np.abs(each).sum() or 1)


def claims(found: Found) -> Claims:
    for panel, method in (ROOT, "information gain"), (SHARE, "gain"), (SHARE, "split count"):
        margin = found(panel, method, 100) - found(panel, method, 2)
        yield f"{method.capitalize()} favours many values", "rise from 2 levels to 100", margin
    for panel, method in (ROOT, "gain ratio"), (SHARE, "permutation"), (SHARE, "SHAP"):
        margin = TOLERANCE - found(panel, method, 100) + found(panel, method, 2)
        yield f"{method[0].upper()}{method[1:]} does not", f"{TOLERANCE} less that rise", margin
