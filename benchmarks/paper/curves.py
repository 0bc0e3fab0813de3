"""The paper's measure, and its curves against the share of labels."""

import matplotlib.pyplot as plt
import numpy as np

from benchmarks.report import table

FALSE_POSITIVES = 0.01

Curves = dict[str, list[list[float]]]  # by method: for each round, the measure at each share


def partial_auc(anomalous: np.ndarray, scores: np.ndarray) -> float:
    """The area under the ROC curve for false-positive rates up to 1 %, as a share of the most it can be."""
    highest = np.sort(scores[~anomalous])[::-1][: round(FALSE_POSITIVES * (~anomalous).sum())]
    return float((scores[anomalous][:, None] > highest).mean())


def draw(panels: dict[str, Curves], shares: tuple[float, ...]) -> plt.Figure:
    figure, axes = plt.subplots(1, len(panels), figsize=(12, 4.2), sharey=True)
    for axis, (title, curves) in zip(axes, panels.items(), strict=True):
        for method, rounds in curves.items():
            error = np.std(rounds, 0) / np.sqrt(len(rounds))
            axis.errorbar(100 * np.array(shares), np.mean(rounds, 0), error, marker="o", ms=4, capsize=2, label=method)
        axis.set(title=title, xlabel="labelled share of the training set, %", ylim=(-0.02, 1.02))
        rows = [(method, *(f"{value:.2f}" for value in np.mean(rounds, 0))) for method, rounds in curves.items()]
        table(title, ("method", *(f"{share:.1%}" for share in shares)), rows)
    axes[0].set(ylabel="AUC up to 1 % false positives")
    figure.legend(*axes[0].get_legend_handles_labels(), loc="outside right center", frameon=False)
    return figure
