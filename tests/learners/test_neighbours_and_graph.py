"""Neighbours, diffusion and k-means against plain versions."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.cluster import KMeans

from fewlabel.learners.clusters import k_means
from fewlabel.learners.graph import Anchored, diffuse, neighbour_graph
from fewlabel.learners.neighbours import nearest, squared_distances


def points(rows, columns=5, seed=0):
    return np.random.default_rng(seed).normal(size=(rows, columns)).astype(np.float32)


@pytest.mark.parametrize(("rows", "count"), [(1, 3), (31, 1), (64, 10), (333, 11), (2500, 4)])
def test_nearest_rows_are_those_of_a_full_sort(rows, count):
    X, others = points(250, seed=1), points(rows)
    plain = cdist(X, others, "sqeuclidean")
    positions, distances = nearest(X, others, count)
    np.testing.assert_allclose(distances, np.sort(plain)[:, :count], atol=1e-4)
    np.testing.assert_allclose(np.take_along_axis(plain, positions, 1), distances, atol=1e-4)
    np.testing.assert_allclose(squared_distances(X, others), plain, atol=1e-4)


def test_the_graph_is_symmetric_and_links_no_row_to_itself_among_copies():
    X = np.vstack([points(40), np.zeros((30, 5), np.float32)])
    graph = neighbour_graph(X).toarray()
    np.testing.assert_array_equal(graph, graph.T)
    assert not graph.diagonal().any() and ((graph > 0).sum(axis=1) >= 10).all()


@pytest.mark.parametrize("alpha", [0.5, 0.9, 0.98])
def test_diffusion_solves_its_linear_system(alpha):
    graph, sources = neighbour_graph(points(200)), points(200, 3, seed=2)
    scale = 1 / np.sqrt(graph.sum(axis=1))
    exact = np.linalg.solve(np.eye(200) - alpha * scale[:, None] * graph.toarray() * scale, sources)
    assert np.linalg.norm(diffuse(graph, sources, alpha) - exact) < 0.02 * np.linalg.norm(exact)


def test_a_new_row_takes_the_values_of_the_anchors_around_it():
    anchors = np.vstack([points(30), points(30) + 20])
    values = np.repeat(np.eye(2, dtype=np.float32), 30, axis=0)
    np.testing.assert_allclose(Anchored(anchors, values).scores(anchors[[0, -1]] + 0.1), np.eye(2), atol=1e-6)


def test_k_means_is_about_as_tight_as_scikit_learns():
    X = points(600, 3) + 4 * points(8, 3, seed=3)[np.arange(600) % 8]
    centres, cell = k_means(X, 8, np.random.default_rng(0))
    assert ((X - centres[cell]) ** 2).sum() < 1.15 * KMeans(8, n_init=3, random_state=0).fit(X).inertia_


def test_k_means_leaves_the_rows_near_fixed_points_alone():
    X = np.vstack([points(100, 2), points(100, 2) + 30])
    centres, cell = k_means(X, 1, np.random.default_rng(0), fixed=X[:1])
    assert (cell == np.repeat([-1, 0], 100)).all()
    np.testing.assert_allclose(centres[0], X[100:].mean(axis=0), atol=1e-3)
