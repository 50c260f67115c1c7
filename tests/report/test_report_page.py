import re
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from report_runs import CASES, MARKUP, make_run, make_table, page_of, run_of
from scipy.stats import binomtest
from sklearn.datasets import load_digits
from sklearn.decomposition import PCA
from sklearn.manifold import trustworthiness

from fewlabel import label
from fewlabel.methods.registry import METHODS
from fewlabel.report import glimpse
from fewlabel.report.acceptance import weigh_cuts
from fewlabel.report.classes import class_results, commonest_mix_ups
from fewlabel.report.glimpse import given_codes, take_glimpse
from fewlabel.report.importance import MAX_COLUMNS, weigh_columns
from fewlabel.report.layout import lay_out
from fewlabel.report.page import render_report
from fewlabel.report.unlabelled import weigh_unlabelled


def words(page):
    return " ".join(re.sub(r"<style>.*?</style>|<[^>]*>", " ", page, flags=re.DOTALL).split())


@pytest.mark.parametrize("case", CASES)
def test_a_page_is_small_self_contained_and_has_no_holes(case):
    page = page_of(case)
    assert len(page.encode()) < 400_000
    assert not re.search(r"<script|<link|<img|url\(|https?:|\b(nan|inf)\b|>None<", page)


def test_the_same_run_gives_the_same_page():
    assert render_report(run_of("two classes")) == page_of("two classes")


def test_users_text_is_escaped():
    page = page_of("markup")
    assert not any(text in page for text in MARKUP)
    assert "&lt;script&gt;" in page and "{{ 7 * 7 }} &amp;amp;" in page


def test_the_interval_and_the_counts_are_the_runs():
    run, text = run_of("a million rows"), words(page_of("a million rows"))
    low, high = run.model.accuracy_interval_
    assert f"{low:.0%} to {high:.0%} of the predicted labels" in text
    assert "1,000,120 rows" in text and "a sample of 1,800 rows" in text
    assert f"under 0.75 {run.n_rows - sum(run.label_counts.values()):,}" in text
    assert all(f"{count:,}" in text for count in run.label_counts.values())


def test_nothing_is_claimed_when_no_label_could_be_checked():
    text = words(page_of("one label each"))
    assert text.count("Not known yet") == 2 and text.count("too few labels to check") == 4
    assert "should be right" not in text and "Model expects" not in text


def test_labels_unlike_the_rest_are_pointed_out_beside_the_cuts():
    run = make_run(*make_table(["a", "b"], ["x", "y"], 60, 8))
    run.model.assessment_ = replace(run.model.assessment_, resembles_rest=False, notes=["A note."])
    text = words(render_report(replace(run, to_check=pl.DataFrame())))
    assert "probably too high" in text and "A note." in text and "No row stands out" in text


@pytest.mark.parametrize("method", METHODS)
def test_every_method_gets_a_verdict_on_the_unlabelled_rows(method):
    run = make_run(*make_table(["a", "b", "c"], ["x", "y", "z"], 90, 6), method=method)
    effect = weigh_unlabelled(run, given_codes(run))
    assert effect.verdict not in ("unknown", "no blanks")
    if effect.checked:
        assert effect.right_with == run.model.assessment_.confusion.trace()
    assert re.search(r"rows help\? (Yes|Perhaps|No|Not measurably)\b", words(render_report(run)))


def test_unlabelled_rows_that_trace_the_classes_are_found_to_help():
    rng = np.random.default_rng(0)
    truth = np.arange(2_400) % 8
    angle = 2 * np.pi * rng.permutation(2_400) / 2_400
    rings = (truth[:, None] + 3) * np.column_stack([np.cos(angle), np.sin(angle)])
    run = make_run(pl.DataFrame(rings), np.where(np.arange(2_400) < 32, truth, None))
    effect = weigh_unlabelled(run, given_codes(run))
    assert effect.verdict == "helped" and effect.right_with > effect.right_without
    assert f"got {effect.right_with} right with" in words(render_report(run))


@pytest.mark.parametrize(
    ("names", "shown", "tags"),
    [
        (["Breed 10", "Breed 2", "ant"], ["ant", "Breed 2", "Breed 10"], ["A", "B", "C"]),
        (["10", "2", "C"], ["2", "10", "C"], ["2", "10", "C"]),
        (["B", "C", "fail"], ["B", "C", "fail"], ["1", "2", "3"]),
    ],
)
def test_classes_are_in_reading_order_and_no_tag_names_another_class(names, shown, tags):
    run = make_run(*make_table(names, ["x", "y"], 30, 3))
    results = class_results(run, given_codes(run))
    assert [result.name for result in results] == shown and [result.tag for result in results] == tags
    assert [run.model.classes_[result.code] for result in results] == shown


def test_mix_ups_are_the_largest_cells_off_the_diagonal():
    assert commonest_mix_ups(np.array([[9, 1, 0], [0, 9, 4], [2, 0, 9]])) == [(1, 2, 4), (2, 0, 2), (0, 1, 1)]


def test_cuts_match_a_plain_count_and_scipys_interval():
    rng = np.random.default_rng(0)
    confidence, held_out = rng.uniform(0.3, 1, 500), rng.uniform(0.3, 1, 200)
    right = rng.random(200) < held_out
    cuts = weigh_cuts(confidence, held_out, right, chosen=0.83)
    assert 0.83 in [cut.threshold for cut in cuts.choices]
    assert [cut.share for cut in cuts.curve] == sorted(cut.share for cut in cuts.curve)
    for cut in cuts.choices:
        passed = right[held_out >= cut.threshold]
        assert (cut.share, cut.right) == (np.mean(confidence >= cut.threshold), passed.sum())
        assert (cut.low, cut.high) == pytest.approx(binomtest(cut.right, len(passed)).proportion_ci(0.9))


def test_the_columns_that_decide_the_class_come_first_in_a_wide_table():
    rng = np.random.default_rng(0)
    truth = np.arange(200) % 2
    table = pl.DataFrame(rng.normal(size=(200, 40))).with_columns(
        size=4 * truth + rng.normal(size=200), coat=np.array(["short", "long"])[truth]
    )
    run = make_run(table, np.where(np.arange(200) < 40, truth, None))
    importance = weigh_columns(run.model, take_glimpse(run, given_codes(run), rng), rng)
    assert set(list(importance.shifts)[:2]) == {"size", "coat"} and len(importance.shifts) == MAX_COLUMNS


def test_the_map_samples_rows_but_keeps_every_class_of_given_label(monkeypatch):
    monkeypatch.setattr(glimpse, "MAX_ROWS", 300)
    monkeypatch.setattr(glimpse, "MAX_GIVEN", 100)
    run = run_of("fifty classes")
    seen = take_glimpse(run, given_codes(run), np.random.default_rng(0))
    assert len(seen.given) == 300 and np.bincount(seen.classes[seen.given]).tolist() == [2] * 50


def test_the_layout_keeps_neighbours_better_than_principal_components():
    X = load_digits().data[:600]
    kept = trustworthiness(X, lay_out(X, np.random.default_rng(0)))
    assert kept > 0.95 and kept > trustworthiness(X, PCA(2).fit_transform(X)) + 0.08


@pytest.mark.parametrize(
    "X", [np.zeros((2, 1)), np.ones((50, 3)), np.eye(2)[np.arange(99) % 2], np.eye(5, 90)]
)
def test_the_layout_of_degenerate_rows_stays_in_the_square(X):
    points = lay_out(X, np.random.default_rng(0))
    assert points.shape == (len(X), 2) and points.min() >= 0 and points.max() <= 1


@pytest.mark.parametrize("classes", [[False, True], [1, 10], [1.0, 2.0], ["01", "NA"]], ids=str)
def test_label_hands_over_its_counts_and_rows_for_any_type_of_class(classes, tmp_path):
    table, labels = make_table(classes, ["x", "y"], 80, 8)
    result = label(
        table.with_columns(kind=pl.Series(labels.tolist())), target="kind", report=tmp_path / "r.html"
    )
    page = (tmp_path / "r.html").read_text("utf-8")
    by_class, to_check = (page.split(f'id="{name}"')[1].split("</table>")[0] for name in ("classes", "check"))
    for count in result["fewlabel_label"].value_counts()["count"]:
        assert f" 8 {count} " in words(by_class)
    assert to_check.count('class="chip') == 2 * 50
