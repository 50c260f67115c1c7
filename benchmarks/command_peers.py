"""What a user would write with pandas and scikit-learn instead of each command, for command_speed.py.

python benchmarks/command_peers.py self-training|forest|predict|suggest|compare TABLE
"""

import pickle
import sys
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.semi_supervised import SelfTrainingClassifier

job, path = sys.argv[1], Path(sys.argv[2])
kind = {".csv": "csv", ".xlsx": "excel", ".parquet": "parquet"}[path.suffix]
table = getattr(pd, f"read_{kind}")(path)
X = pd.get_dummies(table.drop(columns="class")).fillna(0).to_numpy(np.float32)
y, classes = pd.factorize(table["class"])
given = np.flatnonzero(y >= 0)
forest = ExtraTreesClassifier(n_jobs=-1, random_state=0)

if job == "compare":
    for hidden in np.array_split(np.random.default_rng(0).permutation(given), 5):
        rest = np.delete(np.arange(len(y)), hidden)
        print(SelfTrainingClassifier(forest).fit(X[rest], y[rest]).score(X[hidden], y[hidden]))
    sys.exit()
if job == "self-training":
    model = SelfTrainingClassifier(forest).fit(X, y)
elif job == "predict":
    model = pickle.loads(Path("forest.pickle").read_bytes())
else:
    model = forest.fit(X[given], y[given])
    Path("forest.pickle").write_bytes(pickle.dumps(model))
proba = model.predict_proba(X)
table = table.assign(label=classes[proba.argmax(axis=1)], confidence=proba.max(axis=1))
if job == "suggest":
    table = table[y < 0].nsmallest(20, "confidence")
getattr(table, f"to_{kind}")(f"peer{path.suffix}", index=False)
