import contextlib
import gc
import os

import pytest
from hypothesis import HealthCheck, settings

from support import forks, postgres
from support.mock_server import MockServer

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")

# By default DSPy fetches a price list, and Ray reports usage and listens on the machine's address.
os.environ["LITELLM_LOCAL_MODEL_COST_MAP"] = "true"
os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"


# These run in a row on one worker, and share a cluster.
_WITH_RAY = ["test_ray.py", "test_manual.py"]
# Begun first, so that no worker is left alone with a long file at the end.
_SLOWEST = [*_WITH_RAY, "test_resume.py", "test_stores.py", "test_serve.py", "test_proxy.py"]
_clusters = contextlib.ExitStack()


def pytest_collection_modifyitems(items):
    places = {name: place for place, name in enumerate(_SLOWEST)}
    items.sort(key=lambda item: places.get(item.path.name, len(places)))


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_make_scheduler(config, log):
    from xdist.scheduler import LoadFileScheduling

    class ByFile(LoadFileScheduling):
        def _split_scope(self, nodeid):
            file = super()._split_scope(nodeid)
            return "ray" if os.path.basename(file) in _WITH_RAY else file

    config.option.loadscopereorder = False  # it would begin with the files that have most tests
    return ByFile(config, log) if config.option.dist == "loadfile" else None


@pytest.hookimpl(wrapper=True)
def pytest_runtest_teardown(nextitem):
    """An idle cluster takes a share of a core, so it does not last until the end."""
    try:
        return (yield)
    finally:
        if not (nextitem and nextitem.path.name in _WITH_RAY):
            _clusters.close()


@pytest.hookimpl(wrapper=True)
def pytest_collection():
    """Importing makes many objects and little garbage."""
    gc.disable()
    try:
        return (yield)
    finally:
        gc.enable()
        _sweep()


@pytest.hookimpl(wrapper=True)
def pytest_runtest_protocol(item):
    """A socket that one test leaves open would otherwise warn in a later test."""
    try:
        return (yield)
    finally:
        if item.get_closest_marker("real"):
            gc.unfreeze()  # a model that outlived one test must still be freed
        _sweep()


def _sweep():
    gc.collect()
    gc.freeze()  # so the next sweep looks only at newer objects


@pytest.fixture(scope="session", autouse=True)
def _no_certificates(request, tmp_path_factory):
    """Every HTTP client reads them all, which takes 30 ms, and only a download needs them."""
    marks = {mark.name for item in request.session.items for mark in item.iter_markers()}
    with pytest.MonkeyPatch.context() as patch:
        if not marks & {"real", "large", "install"}:
            patch.delenv("SSL_CERT_FILE", raising=False)
            patch.setenv("SSL_CERT_DIR", str(tmp_path_factory.mktemp("certificates")))
        yield


@pytest.fixture(scope="session", autouse=True)
def _fork_server():
    with forks.enabled():
        yield


@pytest.fixture(autouse=True)
def _no_ambient_server(monkeypatch):
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    monkeypatch.delenv("OPENAI_BASE_URL", raising=False)
    monkeypatch.delenv("ROSE_EMBEDDER_API_KEY", raising=False)
    monkeypatch.delenv("ROSE_API_KEY", raising=False)


@pytest.fixture(autouse=True)
def _blank_plots(request, monkeypatch):
    """Plots are drawn but not rendered, which takes 0.6 s a report, unless a test is marked."""
    if not request.node.get_closest_marker("plots"):
        monkeypatch.setattr("matplotlib.figure.Figure.savefig", lambda *_, **__: None)


@pytest.fixture
def server():
    with MockServer() as running:
        yield running


@pytest.fixture(scope="session")
def database_server():
    if not (postgres.PG_CTL or os.getenv("CI")):
        pytest.skip("PostgreSQL is missing")
    with postgres.Server() as running:
        yield running


@pytest.fixture
def database(database_server):
    """The URL of an empty database."""
    return database_server.new_database()


@pytest.fixture(scope="session")
def ray_home(tmp_path_factory):
    """One for all clusters, since Ray writes its token there only once in a process."""
    home = tmp_path_factory.mktemp("ray-home")
    # Without this file in its home, Ray asks the clouds' metadata addresses where it is running.
    (home / "ray_bootstrap_config.yaml").write_text("{}")
    return home


@pytest.fixture
def ray_cluster(ray_home, monkeypatch):
    import ray

    monkeypatch.setenv("HOME", str(ray_home))
    monkeypatch.setenv("PYTHONPATH", os.path.dirname(__file__), prepend=os.pathsep)
    if not ray.is_initialized():
        ray.init("local", num_cpus=6, include_dashboard=False, object_store_memory=200 * 2**20)
        _clusters.callback(ray.shutdown)


@pytest.fixture(params=["sqlite", "postgresql"])
def location(request, tmp_path):
    """Where a new pool can go, in each kind of store."""
    in_file = request.param == "sqlite"
    return str(tmp_path / "p.rose") if in_file else request.getfixturevalue("database")
