"""scikit-learn, FAISS and SciPy, on the CPU."""

from __future__ import annotations

import importlib
import warnings
from types import ModuleType

from arrays import Array, Fetch, Loader, Run, check_iterations


def start(library: str, module: ModuleType, threads: int) -> str:
    if library == "SciPy":
        vars(importlib.import_module("scipy.io._fast_matrix_market"))["PARALLELISM"] = threads
        warnings.simplefilter("ignore", DeprecationWarning)
    return str(module.__version__)


def sklearn_kmeans(given: Array, first: Array, iterations: str) -> Run:
    from sklearn.cluster import KMeans

    points, starts = given.numpy(), first.numpy()

    def run() -> Fetch:
        model = KMeans(len(starts), init=starts, n_init=1, max_iter=int(iterations), tol=0, algorithm="lloyd")
        check_iterations(model.fit(points).n_iter_, int(iterations))
        return lambda: (model.cluster_centers_, model.labels_)

    return run


def faiss_kmeans(given: Array, first: Array, iterations: str) -> Run:
    import faiss

    points, starts = given.numpy(), first.numpy()
    k, dim = starts.shape

    def run() -> Fetch:
        model = faiss.Kmeans(
            dim, k, niter=int(iterations), min_points_per_centroid=1, max_points_per_centroid=len(points)
        )
        model.train(points, init_centroids=starts)
        check_iterations(len(model.obj), int(iterations))
        return lambda: (model.centroids, model.assign(points)[1])

    return run


def faiss_knn(points: Array, given: Array, k: str) -> Run:
    import faiss

    index = faiss.IndexFlatL2(points.shape[1])
    index.add(points.numpy())
    queries = given.numpy()

    def run() -> Fetch:
        found = index.search(queries, int(k))
        return lambda: found

    return run


def faiss_top_k(given: Array, k: str) -> Run:
    import faiss

    keys = given.numpy()

    def run() -> Fetch:
        found = faiss.kmax(keys, int(k))
        return lambda: found

    return run


def read_matrix_market(path: str) -> Run:
    from scipy.io import mmread

    def run() -> Fetch:
        a = mmread(path).tocsr()
        return lambda: (a.indptr, a.indices, a.data)

    return run


LOADERS: dict[str, dict[str, Loader]] = {
    "scikit-learn": {"kmeans": sklearn_kmeans},
    "FAISS": {"kmeans": faiss_kmeans, "knn": faiss_knn, "top_k": faiss_top_k},
    "SciPy": {"read_matrix_market": read_matrix_market},
}
