"""Run the paper's experiments, print their figures and draw their plots."""

import argparse
from pathlib import Path

import matplotlib.pyplot as plt

from benchmarks.paper import intrusion, plane

parser = argparse.ArgumentParser(prog="make paper ARGS=", description=__doc__)
parser.add_argument("--http", type=Path, help="CSIC 2010 as .jsonl.gz, with method, url, body and a label of 0 or 1")
parser.add_argument("--out", type=Path, default=Path("docs/images"))
parser.add_argument("--rounds", type=int, default=5)
args = parser.parse_args()

plt.rcParams |= {"axes.spines.top": False, "axes.spines.right": False, "figure.constrained_layout.use": True}
args.out.mkdir(parents=True, exist_ok=True)
plane.compare(args.rounds).savefig(args.out / "paper-plane.png", dpi=80)
plane.questions().savefig(args.out / "paper-questions.png", dpi=80)
if args.http:
    intrusion.compare(args.http, args.rounds).savefig(args.out / "paper-http.png", dpi=80)
else:
    print("\nThe HTTP experiment needs --http FILE.")
