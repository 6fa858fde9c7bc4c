"""Pools that are cut short, read-only, or behind a connection pooler."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path
from urllib.parse import urlsplit

import psycopg
import pytest

from rose import Pool, Rose, RoseError
from support.command import wait_for
from support.postgres import PASSWORD, UNPRIVILEGED
from support.real import free_port
from support.scripted import add_up, embed, paper

PGBOUNCER = shutil.which("pgbouncer", path=f"{os.environ['PATH']}:/usr/sbin")


def fill(location, count=3):
    with paper(add_up, embedder=embed, pool=location, paths=1) as reasoner:
        return [reasoner.ask(f"{n} + 1?") for n in range(count)]


@pytest.mark.parametrize("missing", [1, 5000, 16384])
def test_a_file_that_was_cut_short_is_refused_untouched(tmp_path, missing):
    fill(tmp_path / "p")
    (tmp_path / "p").write_bytes(cut := (tmp_path / "p").read_bytes()[:-missing])
    with pytest.raises(RoseError, match=r"damaged|malformed"):
        fill(tmp_path / "p")
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [cut]


@pytest.mark.parametrize("locked", ["file", "folder"])
def test_a_read_only_pool_is_read_and_nothing_is_left_beside_it(locked):
    with tempfile.TemporaryDirectory() as name:
        folder, is_root = Path(name), os.geteuid() == 0
        fill(folder / "p")
        (folder / "p").chmod(0o444 if locked == "file" else 0o666)
        folder.chmod(0o555 if locked == "folder" else 0o777)
        if not (child := os.fork()):
            status = 1
            try:
                if is_root:  # who may write anything
                    os.setuid(65534)
                with pytest.raises(RoseError, match="read-only"):
                    Rose(pytest.fail, embedder=embed, pool=folder / "p")
                with paper(add_up, embedder=embed, pool=folder / "p", learn=False) as reader:
                    status = 3 - len(reader.ask("9?").demonstrations)
            finally:
                os._exit(status)
        assert os.waitpid(child, 0)[1] == 0
        assert os.listdir(folder) == ["p"]
        folder.chmod(0o700)


@pytest.mark.skipif(not PGBOUNCER, reason="PgBouncer is missing")
def test_postgresql_works_behind_pgbouncer_in_transaction_mode(database):
    url, port = urlsplit(database), free_port()
    behind = database.replace(f":{url.port}/", f":{port}/")

    def is_up():
        try:
            return not psycopg.connect(behind).close()
        except psycopg.OperationalError:
            return False

    with tempfile.TemporaryDirectory() as name:
        (folder := Path(name)).chmod(0o755)
        (folder / "users").write_text(f'"rose" "{PASSWORD}"\n')
        (folder / "ini").write_text(
            f"[databases]\n* = host=127.0.0.1 port={url.port}\n[pgbouncer]\n"
            f"listen_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\n"
            f"auth_type = scram-sha-256\nauth_file = {folder}/users\npool_mode = transaction\n"
            "default_pool_size = 1\n"
        )
        with subprocess.Popen([PGBOUNCER, "-q", folder / "ini"], user=UNPRIVILEGED) as pooler:
            try:
                wait_for(is_up, 30)
                fill(behind, 12)
                assert len(fill(behind, 24)[-1].demonstrations) == 8
                with Pool(behind) as pool:
                    assert len(pool) == 24
            finally:
                pooler.kill()
