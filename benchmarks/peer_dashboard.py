"""explainerdashboard over a forest of the Rotterdam cohort: `python peer_dashboard.py COHORT PORT`.

It runs in an environment of its own, which has explainerdashboard and waitress.
"""

import sys

import pandas as pd
from explainerdashboard import ClassifierExplainer, ExplainerDashboard
from sklearn.ensemble import RandomForestClassifier
from waitress import create_server

cohort = pd.read_csv(sys.argv[1])
X = cohort.iloc[:, :7].set_axis(["age", "meno", "size", "grade", "nodes", "pgr", "er"], axis=1)
X["size"] = X["size"].map({"<=20": 1, "20-50": 2, ">50": 3})
y = (cohort["recur"] == 1) & (cohort["rtime"] <= 1826)
held_out = X.index % 5 == 0
forest = RandomForestClassifier(100, min_samples_leaf=10, random_state=0)
forest.fit(X[~held_out], y[~held_out].astype(int))
explainer = ClassifierExplainer(forest, X[held_out], y[held_out].astype(int))
app = ExplainerDashboard(explainer).flask_server()
server = create_server(app, host="127.0.0.1", port=int(sys.argv[2]), threads=8)
print(f"http://127.0.0.1:{sys.argv[2]}", flush=True)
server.run()
